load("//tools/cross:kit.bzl", "kit")

cc_library(
    name = "table",
    testonly = True,
    srcs = [
        "random_graph.cc",
        "table.cc",
    ],
    hdrs = [
        "random_graph.h",
        "table.h",
    ],
    deps = [
        "//calib/data:dataset",
        "//calib/ptq:scales",
        "//calib/ptq:testing",
        "//calib/recipe",
        "//models/graph",
        "//models/importing",
        "//models/quant:placement",
        "//models/quant:precision",
        "//tests/support:results",
    ],
)

cc_test(
    name = "conformance_test",
    srcs = ["conformance_test.cc"],
    deps = [
        ":table",
        "//calib/engine",
        "//calib/engine:feeds",
        "//calib/engine:tolerance",
        "//calib/sim:freeze",
        "//models/graph:roles",
        "//models/passes:reference",
        "//models/quant:precision",
        "//models/serialize",
        "//tests/support:results",
    ],
)

cc_test(
    name = "card_test",
    deps = [":card_cases"],
)

# The same, as a program for the GPU check to pack.
cc_binary(
    name = "operator_check",
    testonly = True,
    visibility = ["//tools/gpu_check:__pkg__"],
    deps = [":card_cases"],
)

cc_library(
    name = "card_cases",
    testonly = True,
    srcs = ["card_test.cc"],
    deps = [
        ":table",
        "//calib/card",
        "//calib/engine",
        "//calib/engine:feeds",
        "//calib/engine:tolerance",
        "//calib/sim:freeze",
        "//tests/support:results",
    ] + select({
        "//calib/card:libtorch_has_cuda": ["//calib/card:cuda_card"],
        "//conditions:default": ["//calib/card:emulated_card"],
    }),
    alwayslink = True,
)

cc_test(
    name = "card_sums_test",
    srcs = ["card_sums_test.cc"],
    deps = [
        "//calib/card",
        "//calib/card:emulated_card",
        "//calib/engine",
        "//models/graph",
        "//tests/support:results",
    ],
)

cc_test(
    name = "random_graphs_test",
    size = "large",
    srcs = ["random_graphs_test.cc"],
    data = [
        ":posing_kit",
        "//tools/cross:kit",
    ],
    env = {"TARE_KIT": "tools/cross/kit"},
    deps = [
        ":table",
        "//calib/data:test_files",
        "//calib/engine:self_test",
        "//calib/engine:tolerance",
        "//calib/sim:freeze",
        "//calib/validate:validator",
        "//models/serialize",
        "//tests/support:results",
    ],
)

kit(
    name = "posing_kit",
    testonly = True,
    arm_programs = [
        ":runner-posing",
        "//tools/cross:qemu",
    ],
    target_compatible_with = ["@platforms//cpu:x86_64"],
    x86_64_programs = [":runner-posing"],
)

cc_binary(
    name = "runner-posing",
    testonly = True,
    srcs = [
        "avx_vnni_emulation.h",
        "posing_runner.cc",
    ] + select({
        "@platforms//cpu:x86_64": ["avx_vnni_emulation.cc"],
        "//conditions:default": [],
    }),
    features = ["fully_static_link"],
    deps = [
        "//sdk/runner:main",
        "@xnnpack",
    ],
)
