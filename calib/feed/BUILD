package(default_visibility = ["//visibility:private"])

cc_library(
    name = "training_data",
    srcs = ["training_data.cc"],
    hdrs = ["training_data.h"],
    copts = ["-fopenmp"],
    implementation_deps = [
        ":augmentation",
        ":examples",
        ":random",
        "//calib/data:sampling",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//calib/api:batches",
        "//calib/engine:feeder",
        "//calib/recipe",
        "//models/graph",
    ],
)

cc_library(
    name = "augmentation",
    srcs = ["augmentation.cc"],
    hdrs = ["augmentation.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":random",
        "//calib/data:dataset",
        "//calib/data:image_input",
        "@host//:fmt",
    ],
)

cc_library(
    name = "examples",
    srcs = ["examples.cc"],
    hdrs = ["examples.h"],
    deps = [
        "//calib/data:dataset",
        "//calib/data:targets",
        "//calib/engine:feeder",
        "//calib/recipe",
        "//calib/report:metrics",
        "//calib/report:progress",
        "//models/graph",
        "//sdk/format:checksum",
        "@host//:fmt",
    ],
)

cc_library(
    name = "random",
    hdrs = ["random.h"],
    visibility = ["//calib:__subpackages__"],
)

cc_test(
    name = "augmentation_test",
    size = "small",
    srcs = ["augmentation_test.cc"],
    deps = [
        ":augmentation",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "training_data_test",
    size = "small",
    srcs = ["training_data_test.cc"],
    deps = [
        ":training_data",
        "//calib/data:test_files",
        "//sdk/base:testing",
        "@host//:fmt",
    ],
)
