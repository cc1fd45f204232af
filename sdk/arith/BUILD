load("//sdk:device_library.bzl", "device_library")
load("//tools/cross:device_test.bzl", "device_test")

package(default_visibility = ["//:sdk_layer"])

device_library(
    name = "affine",
    hdrs = ["affine.h"],
)

device_library(
    name = "attention",
    hdrs = ["attention.h"],
)

device_library(
    name = "float_function",
    hdrs = [
        "elementary.h",
        "float_function.h",
        "row_sum.h",
        "softmax.h",
    ],
    deps = [":function"],
)

device_library(
    name = "float_mode",
    hdrs = ["float_mode.h"],
)

device_library(
    name = "hybrid",
    hdrs = ["hybrid.h"],
    deps = [":affine"],
)

device_library(
    name = "function",
    srcs = ["function.cc"],
    hdrs = ["function.h"],
)

device_library(
    name = "integer",
    hdrs = [
        "element_type.h",
        "integer.h",
        "reduction.h",
    ],
)

device_library(
    name = "limits",
    hdrs = ["limits.h"],
)

device_library(
    name = "weight_block",
    hdrs = ["weight_block.h"],
    deps = [":limits"],
)

device_library(
    name = "requantize",
    hdrs = ["requantize.h"],
    deps = [":affine"],
)

device_library(
    name = "sampling",
    hdrs = ["sampling.h"],
)

device_library(
    name = "wide_vectors",
    hdrs = ["wide_vectors.h"],
)

device_library(
    name = "box",
    hdrs = ["box.h"],
)

device_library(
    name = "window",
    hdrs = ["window.h"],
)

device_test(
    name = "arith_test",
    size = "small",
    srcs = [
        "arith_test.cc",
        "elementary_test.cc",
        "integer_test.cc",
    ],
    deps = [
        ":affine",
        ":float_function",
        ":hybrid",
        ":integer",
        ":requantize",
        ":sampling",
        ":window",
        "@googletest//:gtest_main",
    ],
)
