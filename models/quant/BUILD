load("//sdk/arith:copts.bzl", "VECTORIZE")
load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

unity_library(
    name = "quant",
    srcs = [
        "constants.cc",
        "parts.cc",
        "placement.cc",
        "precision.cc",
        "solver.cc",
        "weight_blocks.cc",
    ],
    hdrs = [
        "bias_code.h",
        "constants.h",
        "dynamic.h",
        "dynamic_grid.h",
        "parts.h",
        "placement.h",
        "precision.h",
        "solver.h",
        "weight_blocks.h",
    ],
    copts = VECTORIZE + ["-fopenmp-simd"],
    implementation_deps = [
        "//sdk/arith:limits",
        "//sdk/arith:requantize",
        "//sdk/arith:weight_block",
        "//sdk/arith:wide_vectors",
    ],
    deps = [
        "//models/graph",
        "//sdk/arith:affine",
    ],
)

unity_test(
    name = "quant_test",
    size = "small",
    srcs = ["quant_test.cc"],
    deps = [
        ":quant",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)
