package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "transfer",
    srcs = [
        "transfer.cc",
    ],
    hdrs = [
        "transfer.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "kernels",
    srcs = [
        "kernels.cc",
    ],
    hdrs = [
        "kernels.h",
    ],
    deps = [
        ":transfer",
        "//calib/cuda:passes",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "memory",
    srcs = [
        "memory.cc",
    ],
    hdrs = [
        "memory.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "memory_test",
    size = "small",
    srcs = ["memory_test.cc"],
    deps = [
        ":memory",
        "@googletest//:gtest_main",
    ],
)

cc_library(
    name = "cuda_driver",
    srcs = [
        "cuda_driver.cc",
    ],
    hdrs = [
        "cuda_driver.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "card",
    hdrs = [
        "card.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:libtorch",
    ],
)

config_setting(
    name = "libtorch_has_cuda",
    define_values = {"libtorch": "cuda"},
)

# Defines what card.h declares.
alias(
    name = "backend",
    actual = select({
        ":libtorch_has_cuda": ":cuda_card",
        "//conditions:default": ":no_card",
    }),
    visibility = ["//:calib_layer"],
)

cc_library(
    name = "no_card",
    srcs = [
        "no_card.cc",
    ],
    deps = [
        ":card",
        ":cuda_driver",
    ],
    alwayslink = True,
)

cc_library(
    name = "cuda_card",
    srcs = [
        "cuda_card.cc",
    ],
    deps = [
        ":card",
        ":cuda_driver",
        ":kernels",
        ":memory",
        "//calib/cuda:launch",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    alwayslink = True,
)

cc_library(
    name = "emulated_card",
    testonly = True,
    srcs = [
        "emulated_card.cc",
        "emulated_operators.cc",
    ],
    hdrs = [
        "emulated_card.h",
    ],
    deps = [
        ":card",
        ":kernels",
        "//calib/cuda:emulate",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    alwayslink = True,
)
