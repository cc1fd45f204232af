load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:sim_users"])

cc_library(
    name = "no_gpu",
    srcs = ["no_gpu.cc"],
    deps = [":gpu"],
    alwayslink = True,
)

cc_library(
    name = "cuda_gpu",
    srcs = ["cuda_gpu.cc"],
    deps = [
        ":gpu",
        "//calib/sim/gpu/cuda:launch",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    alwayslink = True,
)

unity_library(
    name = "gpu",
    srcs = [
        "cuda_driver.cc",
        "kernels.cc",
        "memory.cc",
        "side_thread.cc",
        "transfer.cc",
    ],
    hdrs = [
        "cuda_driver.h",
        "gpu.h",
        "kernels.h",
        "memory.h",
        "side_thread.h",
        "transfer.h",
    ],
    copts = ["-fopenmp"],
    implementation_deps = [
        "//calib/base",
        "@host//:fmt",
    ],
    deps = [
        "//calib/sim/gpu/cuda:passes",
        "//sdk/base:errors",
        "@host//:libtorch",
    ],
)

config_setting(
    name = "libtorch_has_cuda",
    define_values = {"libtorch": "cuda"},
)

# Defines what gpu.h declares.
alias(
    name = "backend",
    actual = select({
        ":libtorch_has_cuda": ":cuda_gpu",
        "//conditions:default": ":no_gpu",
    }),
)
