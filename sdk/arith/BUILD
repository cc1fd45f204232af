load("//tools/cross:device_test.bzl", "device_test")

package(default_visibility = ["//:sdk_layer"])

cc_library(
    name = "affine",
    hdrs = ["affine.h"],
)

cc_library(
    name = "function",
    srcs = ["function.cc"],
    hdrs = ["function.h"],
)

cc_library(
    name = "limits",
    hdrs = ["limits.h"],
)

cc_library(
    name = "requantize",
    hdrs = ["requantize.h"],
    deps = [":affine"],
)

cc_library(
    name = "window",
    hdrs = ["window.h"],
)

device_test(
    name = "arith_test",
    size = "small",
    srcs = ["arith_test.cc"],
    deps = [
        ":affine",
        ":requantize",
        ":window",
        "@googletest//:gtest_main",
    ],
)
