load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "tensors",
    hdrs = [
        "tensors.h",
    ],
    deps = [
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "custom_gradient",
    srcs = [
        "custom_gradient.cc",
    ],
    hdrs = [
        "custom_gradient.h",
    ],
    visibility = ["//calib/sim/ops:__pkg__"],
    deps = [
        "@host//:libtorch",
    ],
)

cc_library(
    name = "signal",
    hdrs = ["signal.h"],
    visibility = ["//calib/sim/ops:__pkg__"],
    deps = [
        ":custom_gradient",
        "//calib/sim/ops:codes",
        "//sdk/arith:affine",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "rounding",
    srcs = [
        "card_gradients.cc",
        "cpu_gradients.cc",
        "gradients.h",
        "rounding.cc",
    ],
    hdrs = [
        "rounding.h",
    ],
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        ":custom_gradient",
        ":signal",
        ":tensors",
        "//calib/api:extensions",
        "//calib/card:kernels",
        "//calib/card:transfer",
        "//calib/quantizers:gradient_rule",
        "//calib/quantizers:methods",
        "//calib/sim/ops:codes",
        "//models/graph:expression",
        "//sdk/arith:affine",
        "//sdk/arith:wide_vectors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "parameters",
    srcs = [
        "parameters.cc",
    ],
    hdrs = [
        "parameters.h",
    ],
    deps = [
        ":rounding",
        ":tensors",
        "//calib/card:transfer",
        "//models/graph",
        "//models/quant:constants",
        "//models/quant:placement",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "executor",
    srcs = [
        "card_layer.cc",
        "executor.cc",
        "layer.cc",
    ],
    hdrs = [
        "card_layer.h",
        "executor.h",
        "layer.h",
    ],
    deps = [
        ":custom_gradient",
        ":dynamic",
        ":parameters",
        ":rounding",
        ":signal",
        "//calib/card:kernels",
        "//calib/card:transfer",
        "//calib/sim/ops",
        "//calib/sim/ops:card_windows",
        "//calib/sim/ops:codes",
        "//calib/sim/ops:sums",
        "//models/graph",
        "//models/quant:constants",
        "//models/quant:placement",
        "//models/quant:precision",
        "//sdk/arith:limits",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "freeze",
    srcs = [
        "freeze.cc",
    ],
    hdrs = [
        "freeze.h",
    ],
    implementation_deps = [
        ":parameters",
        "//calib/sim/ops:codes",
        "//models/quant:constants",
        "//models/quant:placement",
        "//models/quant:precision",
    ],
    deps = [
        "//models/graph",
    ],
)

cc_test(
    name = "executor_test",
    size = "small",
    srcs = [
        "executor_test.cc",
    ],
    deps = [
        ":dynamic",
        ":executor",
        ":freeze",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "gradient_test",
    size = "small",
    srcs = [
        "gradient_test.cc",
    ],
    deps = [
        ":executor",
        "//calib/quantizers:registry",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "dynamic",
    srcs = ["dynamic.cc"],
    hdrs = ["dynamic.h"],
    deps = [
        ":custom_gradient",
        "//models/graph",
        "//models/quant:dynamic",
        "@host//:libtorch",
    ],
)
