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
    ],
)

cc_library(
    name = "feeder",
    srcs = ["feeder.cc"],
    hdrs = ["feeder.h"],
    deps = [
        "//calib/data:dataset",
        "//calib/report:progress",
        "//models/graph",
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
        "//sdk/runtime",
    ],
)

cc_library(
    name = "self_test",
    srcs = ["self_test.cc"],
    hdrs = ["self_test.h"],
    deps = [
        ":engine",
        "//calib/data:dataset",
        "//models/graph",
        "//sdk/format:self_test",
    ],
)
