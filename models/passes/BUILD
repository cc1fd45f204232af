load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

# Its loops run once for a model, and optimizing them further takes long.
unity_library(
    name = "passes",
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
        "merge_common.cc",
        "merge_reshapes.cc",
        "optimize.cc",
        "passes.h",
        "permutation.cc",
        "take_source_grids.cc",
        "tie_weights.cc",
    ],
    hdrs = [
        "optimize.h",
        "permutation.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//models/serialize",
        "@host//:fmt",
    ],
    deps = [
        "//models/graph",
        "//sdk/base:errors",
    ],
)

unity_test(
    name = "passes_test",
    size = "small",
    srcs = ["optimize_test.cc"],
    deps = [
        ":passes",
        "//tests/support:graph_builder",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)
