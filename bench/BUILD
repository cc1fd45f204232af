load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/cross:kit.bzl", "kit")

cc_binary(
    name = "footprint",
    srcs = ["footprint.c"],
    deps = ["//sdk/runtime"],
)

genrule(
    name = "strip_classify",
    srcs = ["//examples:classify"],
    outs = ["classify"],
    cmd = "$(STRIP) -o $@ $<",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

PROGRAMS = [
    ":classify",
    ":footprint",
    "//sdk/runtime:shared_library",
    "//tools/cross:qemu",
]

# What `bench/run footprint` measures.
kit(
    name = "footprint_kit",
    arm_programs = PROGRAMS,
    target_compatible_with = ["@platforms//cpu:x86_64"],
    x86_64_programs = PROGRAMS,
)
