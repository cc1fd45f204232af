package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "engine",
    srcs = [
        "runtime_engine.cc",
        "torch_engine.cc",
    ],
    hdrs = ["engine.h"],
    implementation_deps = [
        ":feeds",
        ":runtime_context",
        "@host//:libtorch",
    ],
    deps = [
        "//calib/data:dataset",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "feeder",
    srcs = ["feeder.cc"],
    hdrs = ["feeder.h"],
    deps = [
        ":batch_axis",
        ":tokens",
        "//calib/card:memory",
        "//calib/data:dataset",
        "//calib/report:progress",
        "//calib/workers:team",
        "//models/graph",
        "//models/graph:roles",
        "@host//:fmt",
    ],
)

cc_library(
    name = "feeds",
    hdrs = ["feeds.h"],
    deps = [
        "//calib/data:dataset",
        "//calib/sim:executor",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "runtime_context",
    srcs = ["runtime_context.cc"],
    hdrs = ["runtime_context.h"],
    deps = [
        "//models/graph:shape",
        "//sdk/base:errors",
        "//sdk/runner:installed_memory",
        "//sdk/runtime",
    ],
)

cc_library(
    name = "deviation",
    srcs = ["deviation.cc"],
    hdrs = ["deviation.h"],
    deps = [
        "//models/graph",
        "//sdk/format:self_test",
        "@host//:fmt",
    ],
)

cc_library(
    name = "node_outputs",
    srcs = ["node_outputs.cc"],
    hdrs = ["node_outputs.h"],
    deps = [":engine"],
)

cc_library(
    name = "self_test",
    srcs = ["self_test.cc"],
    hdrs = ["self_test.h"],
    deps = [
        ":generated",
        ":node_outputs",
        ":tolerance",
        "//calib/data:dataset",
        "//models/graph",
        "//models/quant:precision",
        "//sdk/format:self_test",
    ],
)

cc_library(
    name = "tolerance",
    srcs = ["tolerance.cc"],
    hdrs = ["tolerance.h"],
    deps = [
        ":node_outputs",
        "//calib/data:dataset",
        "//models/graph",
        "//models/quant:precision",
    ],
)

cc_test(
    name = "tolerance_test",
    size = "small",
    srcs = ["tolerance_test.cc"],
    deps = [
        ":deviation",
        ":self_test",
        ":tolerance",
        "//sdk/base:testing",
        "//sdk/format:self_test",
    ],
)

cc_library(
    name = "batch_axis",
    hdrs = [
        "batch_axis.h",
    ],
    deps = [
        "//models/graph",
    ],
)

cc_library(
    name = "samples",
    srcs = [
        "samples.cc",
    ],
    hdrs = [
        "samples.h",
    ],
    deps = [
        ":batch_axis",
        "//models/graph",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "publish",
    srcs = [
        "publish.cc",
    ],
    hdrs = [
        "publish.h",
    ],
    implementation_deps = [
        ":runtime_context",
        ":self_test",
        "//models/quant:precision",
        "//models/serialize",
    ],
    deps = [
        "//models/graph",
    ],
)

cc_library(
    name = "generated",
    srcs = ["generated.cc"],
    hdrs = ["generated.h"],
    deps = [
        ":engine",
        "//calib/data:dataset",
        "//models/graph",
        "//sdk/format:self_test",
        "@host//:fmt",
    ],
)

cc_library(
    name = "tokens",
    srcs = ["tokens.cc"],
    hdrs = ["tokens.h"],
    deps = [
        "//models/graph",
        "//models/quant:parts",
        "@host//:fmt",
    ],
)

cc_library(
    name = "compared",
    srcs = ["compared.cc"],
    hdrs = ["compared.h"],
    deps = [
        ":batch_axis",
        "//calib/recipe:equalized",
        "//calib/recipe:plan",
        "//models/graph",
        "//models/quant:parts",
        "@host//:fmt",
    ],
)

cc_test(
    name = "compared_test",
    size = "small",
    srcs = ["compared_test.cc"],
    deps = [
        ":compared",
        "//calib/recipe:plan",
        "//sdk/base:testing",
    ],
)
