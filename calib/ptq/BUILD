package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "calibrator",
    srcs = ["calibrator.cc"],
    hdrs = ["calibrator.h"],
    implementation_deps = [
        ":bias_correction",
        ":scales",
        "//calib/engine:feeds",
        "//models/graph:sentinel",
        "//models/quant:placement",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    deps = [
        "//calib/data:dataset",
        "//calib/observers:observer",
        "//models/graph",
    ],
)

cc_library(
    name = "scales",
    srcs = ["scales.cc"],
    hdrs = ["scales.h"],
    implementation_deps = [
        "//calib/sim:executor",
        "//models/quant:solver",
        "//sdk/arith:limits",
        "@host//:fmt",
    ],
    deps = ["//models/graph"],
)

cc_library(
    name = "bias_correction",
    srcs = ["bias_correction.cc"],
    hdrs = ["bias_correction.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//calib/sim:executor",
        "//calib/sim/ops",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "calibrator_test",
    size = "small",
    srcs = ["calibrator_test.cc"],
    deps = [
        ":calibrator",
        "//calib/engine",
        "//sdk/base:testing",
    ],
)
