load("//sdk:device_library.bzl", "device_library")
load("//sdk/arith:copts.bzl", "VECTORIZE")

device_library(
    name = "kernels",
    srcs = [
        "activations.cc",
        "bilinear.cc",
        "binary.cc",
        "block.cc",
        "block.h",
        "elementwise.cc",
        "gather.cc",
        "indexing.cc",
        "interleave.cc",
        "movement.cc",
        "normalize.cc",
        "pool.cc",
        "reduce.cc",
        "softmax.cc",
        "table.h",
    ],
    hdrs = ["steps.h"],
    copts = VECTORIZE + ["-fopenmp-simd"],
    visibility = ["//sdk/runtime:__pkg__"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:exp",
        "//sdk/arith:function",
        "//sdk/arith:requantize",
        "//sdk/arith:sampling",
        "//sdk/arith:wide_vectors",
        "//sdk/format:packing",
        "//sdk/runtime:step",
        "//sdk/runtime/xnnpack",
    ],
)
