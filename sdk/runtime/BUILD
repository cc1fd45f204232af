load("//sdk/arith:copts.bzl", "VECTORIZE")

# What an app links: the C API and its C++ wrapper.
cc_library(
    name = "runtime",
    srcs = [
        "named_program.cc",
        "named_program.h",
        "tare.cc",
    ],
    hdrs = [
        "tare.h",
        "tare_cc.h",
    ],
    copts = VECTORIZE,
    implementation_deps = [
        ":program",
        "//sdk/format:mapped_file",
        "//sdk/format:shapes",
        "//sdk/format:verify",
        "//sdk/runtime/xnnpack",
    ],
    visibility = ["//visibility:public"],
    deps = ["//sdk/base:status"],
)

cc_library(
    name = "program",
    srcs = [
        "lower.cc",
        "program.cc",
    ],
    hdrs = [
        "lower.h",
        "program.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":arena_plan",
        ":step",
        "//sdk/format:shapes",
        "//sdk/runtime/kernels",
        "//sdk/runtime/xnnpack",
    ],
)

cc_library(
    name = "arena_plan",
    srcs = ["arena_plan.cc"],
    hdrs = ["arena_plan.h"],
)

cc_library(
    name = "step",
    hdrs = ["step.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//sdk/base:errors",
        "//sdk/format:reader",
        "@pthreadpool",
    ],
)

cc_test(
    name = "arena_plan_test",
    size = "small",
    srcs = ["arena_plan_test.cc"],
    deps = [
        ":arena_plan",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "tare_test",
    size = "small",
    srcs = ["tare_test.cc"],
    deps = [
        ":runtime",
        "//sdk/base:testing",
        "//sdk/format:checksum",
        "//sdk/format:reader",
    ],
)
