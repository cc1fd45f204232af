load("//sdk/arith:copts.bzl", "VECTORIZE")
load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:sim_users"])

# The passes over every element. at::parallel_for is inline, and serial without OpenMP.
unity_library(
    name = "arithmetic",
    srcs = [
        "cpu_gradients.cc",
        "custom_gradient.cc",
        "gpu_gradients.cc",
        "gradients.h",
        "ops/byte_sums.cc",
        "ops/codes.cc",
        "ops/cpu_passes.h",
        "ops/cpu_sums.cc",
        "ops/cpu_sums.h",
        "ops/exact_sums.cc",
        "ops/gpu_sums.cc",
        "ops/gpu_windows.cc",
        "ops/sum_gradients.cc",
        "ops/sums.cc",
        "rounding.cc",
    ],
    hdrs = [
        "custom_gradient.h",
        "ops/byte_sums.h",
        "ops/codes.h",
        "ops/exact_sums.h",
        "ops/gpu_sums.h",
        "ops/gpu_windows.h",
        "ops/sum_gradients.h",
        "ops/sums.h",
        "ops/window.h",
        "rounding.h",
        "signal.h",
        "tensors.h",
    ],
    copts = VECTORIZE + ["-fopenmp"],
    implementation_deps = [
        "//calib/base",
        "//calib/scheme:methods",
        "//calib/sim/gpu",
        "//models/quant",
        "//sdk/arith:limits",
        "//sdk/arith:wide_vectors",
    ],
    deps = [
        "//calib/base:interface",
        "//calib/sim/gpu/cuda:passes",
        "//models/graph",
        "//sdk/arith:affine",
        "//sdk/arith:requantize",
        "//sdk/arith:window",
        "@host//:libtorch",
    ],
)

unity_library(
    name = "sim",
    srcs = [
        "dynamic.cc",
        "executor.cc",
        "freeze.cc",
        "gpu_layer.cc",
        "layer.cc",
        "ops/dispatch.cc",
        "ops/elementwise.cc",
        "ops/fixed_order.cc",
        "ops/movement.cc",
        "ops/pool.cc",
        "ops/scan.cc",
        "ops/softmax.cc",
        "ops/transformer.cc",
        "ops/typed.cc",
        "ops/weighted.cc",
        "parameters.cc",
        "samples.cc",
    ],
    hdrs = [
        "dynamic.h",
        "executor.h",
        "feeds.h",
        "freeze.h",
        "gpu_layer.h",
        "layer.h",
        "ops/bounds.h",
        "ops/ops.h",
        "parameters.h",
        "samples.h",
    ],
    implementation_deps = [
        "//models/quant",
        "//sdk/arith:exp",
        "//sdk/arith:limits",
        "@host//:fmt",
    ],
    deps = [
        ":arithmetic",
        "//calib/data",
        "//calib/sim/gpu",
        "//models/graph",
        "//sdk/arith:affine",
        "@host//:libtorch",
    ],
)

unity_test(
    name = "sim_test",
    srcs = [
        "executor_test.cc",
        "gradient_test.cc",
        "ops/exact_sums_test.cc",
    ],
    deps = [
        ":arithmetic",
        ":sim",
        "//tests/support:results",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)
