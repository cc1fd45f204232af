load("//tools/build:unity.bzl", "unity_library")

# Tests add the emulated GPU. CLI11 and the JSON library are slow to optimize, and run once.
unity_library(
    name = "main",
    srcs = [
        "allocator.h",
        "bench.cc",
        "commands.h",
        "demo.cc",
        "doctor.cc",
        "eval.cc",
        "export.cc",
        "flag_values.cc",
        "flag_values.h",
        "inspect.cc",
        "main.cc",
        "options.h",
        "parse.cc",
        "parse.h",
        "progress_bar.cc",
        "progress_bar.h",
        "quantize.cc",
        "run.cc",
        "summary.cc",
        "summary.h",
        "validate.cc",
    ],
    copts = ["-O0"],
    data = [
        "//examples/fashion_mnist:model.onnx",
        "@fashion_mnist",
    ],
    visibility = ["//tests/end_to_end:__pkg__"],
    deps = [
        "//calib/api:host_without_gpu",
        "//calib/base",
        "//calib/base:interface",
        "@bazel_tools//tools/cpp/runfiles",
        "@host//:cli11",
        "@host//:fmt",
        "@host//:json",
    ],
)

cc_binary(
    name = "tare",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        "//calib/api:host",
    ],
)
