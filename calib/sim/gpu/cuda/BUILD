load("//third_party:cuda.bzl", "cuda_library")
load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:sim_users"])

# A build for a device skips the whole package.
cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = [
        "bfloat16.h",
        "centering_pass.h",
        "float_passes.h",
        "kernels/all.h",
        "kernels/backward.h",
        "kernels/centering.h",
        "kernels/convolution.h",
        "kernels/depthwise_gradient.h",
        "kernels/float_depthwise.h",
        "kernels/float_layers.h",
        "kernels/forward.h",
        "kernels/kernel.h",
        "kernels/layout.h",
        "kernels/max_pool.h",
        "kernels/oscillation.h",
        "kernels/packs.h",
        "kernels/parameters.h",
        "kernels/patches.h",
        "kernels/product.h",
        "kernels/reduce.h",
        "kernels/round_layer.h",
        "kernels/statistics.h",
        "kernels/windows.h",
        "kernels/words.h",
        "parameter_passes.h",
        "passes.h",
        "window_passes.h",
    ],
    target_compatible_with = ["@platforms//cpu:x86_64"],
    deps = [
        "//calib/scheme:methods",
        "//models/quant",
        "//sdk/arith:affine",
        "//sdk/arith:float_function",
        "//sdk/arith:hybrid",
        "//sdk/arith:requantize",
        "//sdk/arith:window",
    ],
)

cc_library(
    name = "emulate",
    srcs = ["emulate.cc"],
    hdrs = ["emulate.h"],
    deps = [":passes"],
)

unity_library(
    name = "comparison",
    srcs = [
        "check/cases.cc",
        "check/compare.cc",
        "check/inputs.h",
        "check/workspace.cc",
    ],
    hdrs = [
        "check/cases.h",
        "check/compare.h",
        "check/device.h",
        "check/workspace.h",
    ],
    deps = [
        ":emulate",
        ":passes",
    ],
)

cc_binary(
    name = "kernel_check",
    srcs = [
        "check/gpu.cc",
        "check/gpu.h",
        "check/main.cc",
    ],
    visibility = ["//tools/gpu_check:__pkg__"],
    deps = [
        ":comparison",
        ":launch",
        "@cuda//:runtime",
    ],
)

unity_test(
    name = "cuda_test",
    srcs = [
        "centering_test.cc",
        "check_test.cc",
        "kernels_test.cc",
    ],
    data = [":kernel_check"],
    local_defines = ["TARE_KERNEL_CHECK=\\\"$(rootpath :kernel_check)\\\""],
    deps = [
        ":comparison",
        ":emulate",
        ":passes",
        "//calib/scheme:methods",
        "//calib/sim:arithmetic",
        "//calib/sim/gpu",
        "//tests/support:emulated_gpu",
        "//tests/support:results",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)

cuda_library(
    name = "launch",
    src = "launch.cu",
    hdrs = ["launch.h"],
    deps = [":passes"],
)
