cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    implementation_deps = [
        ":file_kind",
        "//models/onnx:import",
        "//models/passes:optimize",
        "//models/tflite:import",
        "//sdk/format:mapped_file",
        "@host//:fmt",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//models/graph",
        "//models/importing:options",
        "//sdk/base:errors",
    ],
)

cc_test(
    name = "operator_table_test",
    size = "small",
    srcs = ["operator_table_test.cc"],
    data = ["//docs:models.md"],
    deps = [
        "//models/onnx:operators",
        "//models/tflite:operators",
        "@googletest//:gtest_main",
        "@host//:fmt",
    ],
)

cc_library(
    name = "file_kind",
    srcs = ["file_kind.cc"],
    hdrs = ["file_kind.h"],
    visibility = ["//:calib_layer"],
)
