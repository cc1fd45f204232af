package(default_visibility = ["//:models_layer"])

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = ["//models/graph:shape"],
)

# What the importers of all formats share.
cc_library(
    name = "importing",
    srcs = [
        "activation.cc",
        "constant.cc",
        "conv_transpose.cc",
        "elementwise.cc",
        "gather.cc",
        "indexing.cc",
        "inputs.cc",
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
        "inputs.h",
        "literal.h",
        "logic.h",
        "movement.h",
        "raw_numbers.h",
        "reduction.h",
        "sizes.h",
        "source_graph.h",
        "source_node.h",
        "weighted.h",
        "window.h",
    ],
    deps = [
        ":limits",
        ":options",
        "//models/graph",
        "//models/graph:expression",
        "//models/graph:sentinel",
        "//models/graph:shape",
        "//models/graph/ops",
        "//models/passes:permutation",
        "//models/quant:parts",
        "//sdk/arith:limits",
        "//sdk/arith:window",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "limits",
    hdrs = ["limits.h"],
    visibility = ["//models:__subpackages__"],
    deps = [
        "//sdk/base:errors",
    ],
)
