load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//calib:__subpackages__"])

cc_library(
    name = "codes",
    srcs = [
        "codes.cc",
        "cpu_passes.h",
    ],
    hdrs = ["codes.h"],
    # at::parallel_for is inline, and serial without OpenMP.
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        "//calib/card:kernels",
        "//models/quant:bias_code",
        "//sdk/arith:affine",
        "//sdk/arith:requantize",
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
    name = "sums",
    srcs = [
        "card_sums.cc",
        "card_sums.h",
        "cpu_sums.cc",
        "cpu_sums.h",
        "exact_sums.cc",
        "sums.cc",
    ],
    hdrs = [
        "exact_sums.h",
        "sums.h",
    ],
    deps = [
        ":window",
        "//calib/report:tell",
        "//calib/sim:custom_gradient",
        "//calib/sim:tensors",
        "//models/graph",
        "@host//:fmt",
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
