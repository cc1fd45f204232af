load("//third_party:cuda.bzl", "cuda_library")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = [
        "bfloat16.h",
        "kernels/all.h",
        "kernels/backward.h",
        "kernels/convolution.h",
        "kernels/forward.h",
        "kernels/kernel.h",
        "kernels/layout.h",
        "kernels/max_pool.h",
        "kernels/oscillation.h",
        "kernels/packs.h",
        "kernels/parameters.h",
        "kernels/reduce.h",
        "kernels/round_layer.h",
        "kernels/statistics.h",
        "kernels/windows.h",
        "parameter_passes.h",
        "passes.h",
        "window_passes.h",
    ],
    # A build for a device skips the whole package.
    target_compatible_with = ["@platforms//cpu:x86_64"],
    visibility = ["//calib:__subpackages__"],
    deps = [
        "//calib/observers:bins",
        "//calib/quantizers:gradient_rule",
        "//calib/quantizers:oscillation_rule",
        "//models/quant:bias_code",
        "//sdk/arith:affine",
        "//sdk/arith:requantize",
        "//sdk/arith:window",
    ],
)

cuda_library(
    name = "launch",
    src = "launch.cu",
    hdrs = ["launch.h"],
    visibility = ["//calib/card:__pkg__"],
    deps = [":passes"],
)

cc_library(
    name = "emulate",
    srcs = ["emulate.cc"],
    hdrs = ["emulate.h"],
    visibility = ["//calib/card:__pkg__"],
    deps = [":passes"],
)

cc_library(
    name = "comparison",
    srcs = [
        "check/cases.cc",
        "check/compare.cc",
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
        "check/card.cc",
        "check/card.h",
        "check/main.cc",
    ],
    visibility = ["//tools/gpu_check:__pkg__"],
    deps = [
        ":comparison",
        ":launch",
        "@cuda//:runtime",
    ],
)

cc_test(
    name = "check_test",
    size = "small",
    srcs = ["check_test.cc"],
    data = [":kernel_check"],
    local_defines = ["TARE_KERNEL_CHECK=\\\"$(rootpath :kernel_check)\\\""],
    deps = [
        ":comparison",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "kernels_test",
    size = "small",
    srcs = ["kernels_test.cc"],
    deps = [
        ":comparison",
        ":emulate",
        ":passes",
        "//calib/card",
        "//calib/card:emulated_card",
        "//calib/observers:histogram",
        "//calib/quantizers:registry",
        "//calib/sim:rounding",
        "//calib/sim:tensors",
        "//calib/sim/ops:codes",
        "//sdk/base:testing",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)
