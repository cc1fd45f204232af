load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:models_layer"])

# What the importers of all formats share.
unity_library(
    name = "importing",
    srcs = [
        "activation.cc",
        "constant.cc",
        "conv_transpose.cc",
        "elementwise.cc",
        "gather.cc",
        "indexing.cc",
        "inputs.cc",
        "inputs.h",
        "literal.cc",
        "logic.cc",
        "movement.cc",
        "raw_numbers.cc",
        "reduction.cc",
        "sizes.cc",
        "source_graph.cc",
        "source_node.cc",
        "weighted.cc",
        "window.cc",
    ],
    hdrs = [
        "activation.h",
        "constant.h",
        "conv_transpose.h",
        "elementwise.h",
        "gather.h",
        "indexing.h",
        "limits.h",
        "literal.h",
        "logic.h",
        "movement.h",
        "options.h",
        "raw_numbers.h",
        "reduction.h",
        "sizes.h",
        "source_graph.h",
        "source_node.h",
        "weighted.h",
        "window.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//models/passes",
        "//sdk/arith:limits",
        "@host//:fmt",
    ],
    deps = [
        "//models/graph",
        "//sdk/arith:window",
        "//sdk/base:errors",
    ],
)
