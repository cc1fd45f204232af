package(default_visibility = ["//visibility:private"])

cc_library(
    name = "permutation",
    srcs = ["permutation.cc"],
    hdrs = ["permutation.h"],
    visibility = ["//:models_layer"],
)

cc_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    visibility = ["//:models_layer"],
    deps = [
        ":permutation",
        "//models/graph",
    ],
)

cc_library(
    name = "optimize",
    srcs = [
        "choose_layout.cc",
        "fold_affine.cc",
        "fold_flatten.cc",
        "fold_pads.cc",
        "forward_slices.cc",
        "fuse_clamps.cc",
        "fuse_normalizations.cc",
        "fuse_tables.cc",
        "links.h",
        "make_channel_affines.cc",
        "make_means.cc",
        "mark_decoding.cc",
        "merge_reshapes.cc",
        "optimize.cc",
        "passes.h",
        "tie_weights.cc",
    ],
    hdrs = ["optimize.h"],
    visibility = ["//:models_layer"],
    deps = [
        ":layout",
        ":permutation",
        "//models/graph",
        "//models/graph:roles",
        "//models/graph:sentinel",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "reference",
    testonly = True,
    srcs = ["reference.cc"],
    hdrs = ["reference.h"],
    visibility = ["//:models_layer"],
    deps = ["//models/graph"],
)

cc_test(
    name = "optimize_test",
    size = "small",
    srcs = [
        "optimize_test.cc",
        "test_graph.h",
    ],
    deps = [
        ":optimize",
        ":reference",
        "//models/graph",
        "//tests/support:results",
    ],
)
