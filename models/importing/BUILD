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
        "indexing.cc",
        "inputs.cc",
        "literal.cc",
        "movement.cc",
        "raw_numbers.cc",
        "reduction.cc",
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
        "indexing.h",
        "inputs.h",
        "literal.h",
        "movement.h",
        "raw_numbers.h",
        "reduction.h",
        "source_graph.h",
        "source_node.h",
        "weighted.h",
        "window.h",
    ],
    deps = [
        ":options",
        "//models/graph",
        "//models/graph:expression",
        "//models/graph:shape",
        "//models/graph/ops",
        "//models/passes:permutation",
        "//sdk/arith:limits",
        "//sdk/arith:window",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)
