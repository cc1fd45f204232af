load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("//sdk:device_library.bzl", "device_library")

package(default_visibility = ["//visibility:private"])

X86 = "@platforms//cpu:x86_64"

device_library(
    name = "packed_conv",
    srcs = select({
        X86: ["packed_conv.cc"],
        "//conditions:default": [],
    }),
    hdrs = ["packed_conv.h"],
    visibility = ["//sdk/runtime:__pkg__"],
    deps = [
        "//sdk/runtime:memory",
        "//sdk/runtime:row_codes",
        "//sdk/runtime:step",
        "//sdk/runtime/xnnpack",
    ] + select({
        X86: [":conv"],
        "//conditions:default": [],
    }),
)

device_library(
    name = "conv",
    srcs = [
        "avx2.h",
        "conv.cc",
        "direct.h",
        "direct_avx2.cc",
        "direct_vnni.cc",
        "int16_product.cc",
        "int16_product.h",
        "job.cc",
        "pack.cc",
        "pack.h",
        "tiles.h",
        "vnni.h",
        "winograd.cc",
        "writers.h",
    ],
    hdrs = [
        "conv.h",
        "job.h",
        "method.h",
    ],
    # GCC 12's AVX-512 headers leave some operands undefined on purpose, and then warn of it.
    copts = [
        "-O3",
        "-Wno-uninitialized",
        "-Wno-maybe-uninitialized",
    ],
    target_compatible_with = [X86],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:hybrid",
        "//sdk/arith:limits",
        "//sdk/arith:wide_vectors",
        "//sdk/arith:window",
        "//sdk/runtime:activation",
        "//sdk/runtime:memory",
        "@pthreadpool",
    ],
)

cc_test(
    name = "conv_test",
    size = "small",
    srcs = ["conv_test.cc"],
    deps = [
        ":conv",
        "//sdk/arith:requantize",
        "//sdk/arith:window",
        "@googletest//:gtest_main",
        "@pthreadpool",
    ],
)

cc_binary(
    name = "conv_benchmark",
    srcs = ["conv_benchmark.cc"],
    deps = [
        ":conv",
        "//sdk/runtime:memory",
        "@google_benchmark//:benchmark",
    ],
)
