load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//calib:__subpackages__"])

cc_library(
    name = "codes",
    srcs = ["codes.cc"],
    hdrs = [
        "codes.h",
        "cpu_passes.h",
    ],
    # at::parallel_for is inline, and serial without OpenMP.
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        "//calib/card:kernels",
        "//models/quant:bias_code",
        "//sdk/arith:affine",
        "//sdk/arith:requantize",
        "//sdk/arith:wide_vectors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "ops",
    srcs = [
        "elementwise.cc",
        "fixed_order.cc",
        "movement.cc",
        "pool.cc",
        "softmax.cc",
        "transformer.cc",
        "weighted.cc",
    ],
    hdrs = ["ops.h"],
    deps = [
        ":bounds",
        ":card_windows",
        ":codes",
        ":sums",
        ":window",
        "//calib/card:transfer",
        "//calib/sim:tensors",
        "//models/graph",
        "//sdk/arith:affine",
        "//sdk/arith:exp",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "window",
    hdrs = [
        "window.h",
    ],
    deps = [
        "//sdk/arith:window",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "card_windows",
    srcs = ["card_windows.cc"],
    hdrs = ["card_windows.h"],
    deps = [
        "//calib/card:kernels",
        "//calib/sim:custom_gradient",
        "//calib/sim:signal",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "sums",
    srcs = [
        "byte_sums.cc",
        "card_sums.cc",
        "cpu_sums.cc",
        "cpu_sums.h",
        "exact_sums.cc",
        "sum_gradients.cc",
        "sums.cc",
    ],
    hdrs = [
        "byte_sums.h",
        "card_sums.h",
        "exact_sums.h",
        "sum_gradients.h",
        "sums.h",
    ],
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        ":card_windows",
        ":codes",
        ":window",
        "//calib/card:kernels",
        "//calib/report:tell",
        "//calib/sim:custom_gradient",
        "//calib/sim:signal",
        "//calib/sim:tensors",
        "//models/graph",
        "//sdk/arith:limits",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "bounds",
    hdrs = ["bounds.h"],
    deps = [
        "@host//:libtorch",
    ],
)

cc_test(
    name = "exact_sums_test",
    size = "small",
    srcs = ["exact_sums_test.cc"],
    deps = [
        ":sums",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)
