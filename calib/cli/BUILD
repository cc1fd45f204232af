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
        "//calib/report:tell",
        "//calib/report:text",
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
        "//calib/report:tell",
        "//models/quant:precision",
        "//sdk/runtime",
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
        "//calib/data:classes",
        "//calib/engine",
        "//calib/engine:feeder",
        "//calib/report:tell",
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
    srcs = ["output.cc"],
    hdrs = [
        "output.h",
    ],
    deps = [
        ":options",
        ":saved_recipe",
        "//calib/data:result_file",
        "//calib/page",
        "@host//:fmt",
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
        "//calib/explain:explanation",
        "//calib/pipeline:method_outcome",
        "//calib/qat:supervision",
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
        ":recipe_flags",
        "//calib/checkpoint",
        "//calib/feed:training_data",
        "//calib/qat:origin",
        "//calib/qat:trainer",
        "//calib/recipe:recipe_file",
        "//calib/report:progress",
        "//calib/workers:agreement",
        "//models/quant:precision",
        "@host//:fmt",
    ],
    deps = [
        ":device",
        ":inputs",
        ":options",
        ":outcome",
        ":output",
        ":saved_recipe",
        ":size_curve",
        ":warnings",
        ":workbench",
        "//calib/card:memory",
        "//calib/engine:compared",
        "//calib/explain",
        "//calib/explain:first_fault",
        "//calib/pipeline:calibration",
        "//calib/recipe:equalized",
        "//calib/report:tell",
        "//sdk/format:mapped_file",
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
        "report_json.cc",
        "report_json.h",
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
        ":metric_command",
        ":options",
        ":outcome",
        ":output",
        ":recipe_flags",
        ":warnings",
        "//calib/checkpoint",
        "//calib/data:npz_writer",
        "//calib/data:path_claim",
        "//calib/data:result_file",
        "//calib/data:sampling",
        "//calib/doctor:checks",
        "//calib/engine:runtime_context",
        "//calib/engine:self_test",
        "//calib/engine:tokens",
        "//calib/page",
        "//calib/quantizers:names",
        "//calib/recipe:plan",
        "//calib/report:metrics",
        "//calib/report:precision",
        "//calib/report:tell",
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
        "//calib/report:tell",
        "//calib/workers:team",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "metric_command",
    srcs = ["metric_command.cc"],
    hdrs = ["metric_command.h"],
    deps = [
        "//calib/data:output_file",
        "//calib/transport:channel",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "workbench",
    srcs = ["workbench.cc"],
    hdrs = ["workbench.h"],
    deps = [
        ":inputs",
        ":measure",
        ":metric_command",
        ":outcome",
        "//calib/data:sampling",
        "//calib/engine:generated",
        "//calib/engine:publish",
        "//calib/engine:tolerance",
        "//calib/pipeline:calibration",
        "//calib/pipeline:fed_samples",
        "//calib/ptq:output_error",
        "//calib/search:width_search",
        "//calib/sim:freeze",
        "//models/serialize",
    ],
)

cc_library(
    name = "size_curve",
    srcs = ["size_curve.cc"],
    hdrs = ["size_curve.h"],
    deps = [
        ":workbench",
        "//calib/ptq:call_cost",
        "//calib/search:width_table",
        "//models/quant:precision",
    ],
)

cc_library(
    name = "saved_recipe",
    srcs = ["saved_recipe.cc"],
    hdrs = ["saved_recipe.h"],
    deps = [
        "//calib/recipe",
        "//calib/recipe:recipe_file",
        "//sdk/format:checksum",
        "@host//:fmt",
    ],
)

cc_library(
    name = "warnings",
    srcs = ["warnings.cc"],
    hdrs = ["warnings.h"],
    deps = [
        ":outcome",
        "//calib/recipe:plan",
        "//calib/recipe:recipe_file",
        "//calib/report:text",
        "//models/quant:precision",
        "@host//:fmt",
    ],
)
