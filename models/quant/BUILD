load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//:models_layer"])

cc_library(
    name = "constants",
    srcs = ["constants.cc"],
    hdrs = ["constants.h"],
    copts = VECTORIZE,
    deps = [
        ":bias_code",
        "//models/graph:expression",
        "//sdk/arith:affine",
        "//sdk/arith:limits",
        "//sdk/arith:requantize",
    ],
)

cc_library(
    name = "parts",
    srcs = ["parts.cc"],
    hdrs = ["parts.h"],
    deps = ["//models/graph"],
)

cc_library(
    name = "placement",
    srcs = ["placement.cc"],
    hdrs = ["placement.h"],
    deps = ["//models/graph"],
)

cc_library(
    name = "precision",
    srcs = ["precision.cc"],
    hdrs = ["precision.h"],
    deps = [
        ":placement",
        "//models/graph",
        "//sdk/arith:limits",
    ],
)

cc_library(
    name = "solver",
    srcs = ["solver.cc"],
    hdrs = ["solver.h"],
    deps = [
        ":placement",
        ":precision",
        "//models/graph",
        "//sdk/arith:limits",
        "//sdk/arith:requantize",
    ],
)

cc_test(
    name = "quant_test",
    size = "small",
    srcs = ["quant_test.cc"],
    deps = [
        ":constants",
        ":placement",
        ":solver",
        "//tests/support:results",
    ],
)

cc_library(
    name = "bias_code",
    hdrs = [
        "bias_code.h",
    ],
)

cc_library(
    name = "dynamic",
    hdrs = ["dynamic.h"],
    deps = ["//models/graph"],
)
