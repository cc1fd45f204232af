package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    deps = [
        "//calib/engine:feeds",
        "//calib/ptq:calibration_data",
        "//calib/ptq:call_cost",
        "//calib/ptq:output_error",
        "//calib/ptq:prepared",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "choices",
    srcs = ["choices.cc"],
    hdrs = ["choices.h"],
    deps = [
        "//calib/recipe",
        "//calib/recipe:equalized",
        "//calib/recipe:plan",
        "//models/graph",
        "//models/quant:precision",
    ],
)

cc_library(
    name = "allocation",
    srcs = ["allocation.cc"],
    hdrs = ["allocation.h"],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:highs",
    ],
)

cc_library(
    name = "width_table",
    srcs = ["width_table.cc"],
    hdrs = ["width_table.h"],
    deps = [
        ":allocation",
        ":choices",
        ":trace",
        "//calib/ptq:bias_correction",
        "//calib/ptq:point",
        "//calib/ptq:scales",
        "//calib/recipe:plan",
        "//calib/report:progress",
        "//models/quant:precision",
        "//sdk/format:reader",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "width_search",
    srcs = ["width_search.cc"],
    hdrs = ["width_search.h"],
    deps = [
        ":width_table",
        "//calib/pipeline:method_outcome",
        "//calib/ptq:calibration_data",
        "//calib/ptq:prepared",
        "//calib/report:text",
        "//models/quant:precision",
        "@host//:fmt",
    ],
)

cc_test(
    name = "allocation_test",
    size = "small",
    srcs = ["allocation_test.cc"],
    deps = [
        ":allocation",
        "//sdk/base:testing",
    ],
)
