package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "calibrator",
    srcs = ["calibrator.cc"],
    hdrs = ["calibrator.h"],
    implementation_deps = [
        ":scales",
        "//calib/engine:feeds",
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
