load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//calib:__subpackages__"])

cc_library(
    name = "codes",
    srcs = ["codes.cc"],
    hdrs = ["codes.h"],
    # at::parallel_for is inline, and serial without OpenMP.
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:requantize",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "ops",
    srcs = [
        "bounds.h",
        "elementwise.cc",
        "movement.cc",
        "pool.cc",
        "softmax.cc",
        "weighted.cc",
        "window.h",
    ],
    hdrs = ["ops.h"],
    deps = [
        ":codes",
        "//models/graph",
        "//sdk/arith:affine",
        "//sdk/arith:window",
        "@host//:libtorch",
    ],
)
