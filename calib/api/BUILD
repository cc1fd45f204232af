cc_library(
    name = "extensions",
    hdrs = ["extensions.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/base:status",
    ],
)

cc_library(
    name = "batches",
    hdrs = ["batches.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:status",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "training",
    hdrs = [
        "training.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":batches",
        ":training_report",
    ],
)

cc_library(
    name = "training_report",
    hdrs = [
        "training_report.h",
    ],
    visibility = ["//:calib_layer"],
)

cc_library(
    name = "host",
    visibility = ["//visibility:public"],
    deps = [
        ":host_without_card",
        "//calib/card:backend",
    ],
)

# Tests add the emulated card.
cc_library(
    name = "host_without_card",
    srcs = [
        "float_model.cc",
        "float_model_impl.h",
        "prepared_model.cc",
    ],
    hdrs = [
        "tare_host.h",
    ],
    implementation_deps = [
        "//calib/card",
        "//calib/data:path_claim",
        "//calib/data:result_file",
        "//calib/engine",
        "//calib/engine:feeds",
        "//calib/engine:generated",
        "//calib/engine:publish",
        "//calib/engine:samples",
        "//calib/engine:tolerance",
        "//calib/pipeline:calibration",
        "//calib/qat:trainer",
        "//calib/quantizers:grid",
        "//calib/quantizers:registry",
        "//calib/recipe:recipe_file",
        "//calib/sim:freeze",
        "//models/graph",
        "//models/load",
        "//models/quant:precision",
        "//sdk/format:mapped_file",
        "@host//:fmt",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":batches",
        ":extensions",
        ":training",
        "//sdk/base:status",
        "@host//:libtorch",
    ],
)
