cc_library(
    name = "executor",
    srcs = [
        "executor.cc",
        "parameters.cc",
    ],
    hdrs = [
        "executor.h",
        "parameters.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//calib/sim/ops",
        "//calib/sim/ops:codes",
        "//models/graph",
        "//models/quant:constants",
        "//models/quant:placement",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "executor_test",
    size = "small",
    srcs = ["executor_test.cc"],
    deps = [
        ":executor",
        "//sdk/base:testing",
    ],
)
