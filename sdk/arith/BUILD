load("//sdk:device_library.bzl", "device_library")
load("//tools/cross:device_test.bzl", "device_test")

package(default_visibility = ["//:sdk_layer"])

device_library(
    name = "affine",
    hdrs = ["affine.h"],
)

device_library(
    name = "exp",
    hdrs = ["exp.h"],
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
        "integer_test.cc",
    ],
    deps = [
        ":affine",
        ":exp",
        ":integer",
        ":requantize",
        ":sampling",
        ":window",
        "@googletest//:gtest_main",
    ],
)
