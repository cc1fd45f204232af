package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "channel_groups",
    srcs = ["channel_groups.cc"],
    hdrs = ["channel_groups.h"],
    deps = [
        "//calib/recipe:equalized",
        "//models/graph",
        "//models/quant:placement",
    ],
)

cc_library(
    name = "noise_model",
    srcs = ["noise_model.cc"],
    hdrs = ["noise_model.h"],
    deps = [
        ":channel_groups",
        "//calib/ptq:channel_statistics",
        "//calib/sim:parameters",
        "//calib/sim/ops:sums",
        "//models/quant:precision",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    deps = [
        ":noise_model",
        "//calib/recipe:equalized",
        "//calib/sim:parameters",
        "//models/quant:precision",
        "//sdk/arith:limits",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "equalization",
    srcs = ["equalization.cc"],
    hdrs = ["equalization.h"],
    deps = [
        ":channel_groups",
        ":noise_model",
        ":rewrite",
        "//calib/engine:compared",
        "//calib/ptq:channel_statistics",
        "//calib/ptq:prepared",
        "//calib/recipe:equalized",
    ],
)

cc_test(
    name = "equalization_test",
    size = "small",
    srcs = ["equalization_test.cc"],
    deps = [
        "//calib/engine:feeds",
        "//calib/pipeline:calibration",
        "//calib/recipe:equalized",
        "//sdk/base:testing",
        "@host//:libtorch",
    ],
)
