cc_binary(
    name = "tare",
    srcs = ["main.cc"],
    data = [
        "//examples/fashion_mnist:model.onnx",
        "@fashion_mnist",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":commands",
        ":parse",
        "//calib/engine",
        "@host//:fmt",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        "//calib/data:preprocess_options",
        "//calib/observers:observer",
        "//models/graph:shape",
    ],
)

cc_library(
    name = "parse",
    srcs = ["parse.cc"],
    hdrs = ["parse.h"],
    # CLI11 is slow to optimize, and runs once.
    copts = ["-O0"],
    deps = [
        ":options",
        "@host//:cli11",
        "@host//:fmt",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":options",
        "//calib/engine",
        "//calib/engine:feeder",
        "//models/graph",
        "//models/onnx:import",
        "//models/passes:optimize",
        "//models/serialize",
        "//sdk/format:mapped_file",
        "//sdk/format:reader",
        "@host//:fmt",
    ],
)

cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    deps = [
        ":options",
        "//calib/data:output_file",
        "//sdk/format:mapped_file",
        "//sdk/format:reader",
        "@host//:fmt",
    ],
)

cc_library(
    name = "commands",
    srcs = [
        "bench.cc",
        "calibrate.cc",
        "demo.cc",
        "eval.cc",
        "inspect.cc",
        "run.cc",
        "summary.cc",
        "summary.h",
        "validate.cc",
    ],
    hdrs = ["commands.h"],
    # Likewise the JSON library.
    copts = ["-O0"],
    deps = [
        ":inputs",
        ":options",
        ":output",
        "//calib/data:npz_writer",
        "//calib/data:sampling",
        "//calib/engine:runtime_context",
        "//calib/engine:self_test",
        "//calib/ptq:calibrator",
        "//calib/report:assessment",
        "//calib/report:metrics",
        "//calib/report:text",
        "//calib/validate:device",
        "//calib/validate:validator",
        "//models/serialize",
        "//sdk/base:errors",
        "//sdk/format:reader",
        "//sdk/runner:latency",
        "//sdk/runtime",
        "@bazel_tools//tools/cpp/runfiles",
        "@host//:fmt",
        "@host//:json",
    ],
)
