package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        ":targets",
        "//models/graph:shape",
        "//sdk/format:reader",
        "//sdk/runner:latency",
        "//sdk/runner:protocol",
    ],
)

cc_library(
    name = "layer_checker",
    srcs = ["layer_checker.cc"],
    hdrs = ["layer_checker.h"],
    deps = [
        "//calib/engine",
        "//calib/engine:node_outputs",
        "//calib/engine:tolerance",
        "//models/graph",
        "//sdk/format:self_test",
    ],
)

cc_library(
    name = "targets",
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    deps = [
        "//calib/transport:channel",
        "//calib/transport:ssh",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "validator",
    srcs = ["validator.cc"],
    hdrs = ["validator.h"],
    deps = [
        ":device",
        ":layer_checker",
        "//calib/engine",
        "//calib/engine:deviation",
        "//calib/engine:node_outputs",
        "//calib/engine:self_test",
        "//models/graph",
    ],
)
