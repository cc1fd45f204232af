cc_binary(
    name = "tare",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        "//calib/card:backend",
    ],
)

# Tests add the emulated card.
cc_library(
    name = "main",
    srcs = ["main.cc"],
    data = [
        "//examples/fashion_mnist:model.onnx",
        "@fashion_mnist",
    ],
    visibility = ["//tests/end_to_end:__pkg__"],
    deps = [
        ":commands",
        ":parse",
        "//calib/card:memory",
        "//calib/engine",
        "//calib/workers:launch",
        "//calib/workers:mpi_team",
        "@host//:fmt",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        "//calib/data:preprocess_options",
        "//calib/recipe",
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
        "//calib/recipe:recipe_file",
        "//models/quant:precision",
        "@host//:cli11",
        "@host//:fmt",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":device",
        ":options",
        "//calib/engine",
        "//calib/engine:feeder",
        "//models/graph",
        "//models/load",
        "//models/serialize",
        "//sdk/format:mapped_file",
        "//sdk/format:reader",
        "@host//:fmt",
    ],
)

cc_library(
    name = "output",
    hdrs = [
        "output.h",
    ],
    deps = [
        ":options",
        "//calib/data:result_file",
    ],
)

cc_library(
    name = "recipe_flags",
    srcs = [
        "recipe_flags.cc",
    ],
    hdrs = [
        "recipe_flags.h",
    ],
    deps = [
        ":options",
        "//calib/recipe",
        "//calib/recipe:plan",
        "//calib/recipe:recipe_file",
        "//sdk/base:errors",
    ],
)

cc_library(
    name = "outcome",
    hdrs = [
        "outcome.h",
    ],
    deps = [
        "//calib/api:training_report",
        "//calib/report:assessment",
    ],
)

cc_library(
    name = "measure",
    srcs = [
        "measure.cc",
    ],
    hdrs = [
        "measure.h",
    ],
    deps = [
        ":inputs",
        ":outcome",
        "//calib/engine:generated",
        "//calib/engine:runtime_context",
        "//calib/engine:tolerance",
        "//calib/report:precision",
        "//models/quant:precision",
        "//models/serialize",
        "//sdk/runner:latency",
        "@host//:fmt",
    ],
)

cc_library(
    name = "job",
    srcs = [
        "job.cc",
    ],
    hdrs = [
        "job.h",
    ],
    implementation_deps = [
        ":measure",
        ":output",
        ":recipe_flags",
        "//calib/checkpoint",
        "//calib/data:sampling",
        "//calib/engine:feeds",
        "//calib/engine:publish",
        "//calib/engine:tolerance",
        "//calib/feed:training_data",
        "//calib/ptq:calibrator",
        "//calib/qat:origin",
        "//calib/qat:trainer",
        "//calib/recipe:recipe_file",
        "//calib/report:progress",
        "//calib/sim:freeze",
        "//calib/workers:agreement",
        "//models/quant:precision",
        "//sdk/format:mapped_file",
        "@host//:fmt",
    ],
    deps = [
        ":device",
        ":inputs",
        ":options",
        ":outcome",
        "//calib/card:memory",
        "//calib/data:output_file",
        "//calib/engine:generated",
        "//calib/ptq:smoothing",
    ],
)

cc_library(
    name = "commands",
    srcs = [
        "bench.cc",
        "calibrate.cc",
        "demo.cc",
        "doctor.cc",
        "eval.cc",
        "export.cc",
        "inspect.cc",
        "plan_listing.cc",
        "plan_listing.h",
        "run.cc",
        "summary.cc",
        "summary.h",
        "train.cc",
        "validate.cc",
    ],
    hdrs = ["commands.h"],
    # Likewise the JSON library.
    copts = ["-O0"],
    deps = [
        ":inputs",
        ":job",
        ":options",
        ":outcome",
        ":output",
        ":recipe_flags",
        "//calib/checkpoint",
        "//calib/data:npz_writer",
        "//calib/data:output_file",
        "//calib/data:sampling",
        "//calib/doctor:checks",
        "//calib/engine:runtime_context",
        "//calib/engine:self_test",
        "//calib/engine:tokens",
        "//calib/quantizers:names",
        "//calib/recipe:plan",
        "//calib/report:metrics",
        "//calib/report:precision",
        "//calib/report:text",
        "//calib/validate:device",
        "//calib/validate:validator",
        "//calib/workers:team",
        "//models/onnx:export",
        "//models/quant:precision",
        "//models/tflite:export",
        "//sdk/base:errors",
        "//sdk/format:reader",
        "//sdk/runtime",
        "@bazel_tools//tools/cpp/runfiles",
        "@host//:fmt",
        "@host//:json",
    ],
)

cc_library(
    name = "device",
    srcs = [
        "device.cc",
    ],
    hdrs = [
        "device.h",
    ],
    deps = [
        ":options",
        "//calib/card",
        "//calib/workers:team",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)
