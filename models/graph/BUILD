load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

unity_library(
    name = "graph",
    srcs = [
        "expression_text.cc",
        "graph.cc",
        "op.cc",
        "roles.cc",
        "selection.cc",
        "shape.cc",
        "states.cc",
    ],
    hdrs = [
        "expression_text.h",
        "framing.h",
        "graph.h",
        "op.h",
        "roles.h",
        "selection.h",
        "sentinel.h",
        "shape.h",
        "source_grid.h",
        "states.h",
    ],
    implementation_deps = [
        "//sdk/arith:limits",
        "@host//:fmt",
    ],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:function",
        "//sdk/arith:integer",
        "//sdk/arith:sampling",
        "//sdk/arith:window",
        "//sdk/base:errors",
        "//sdk/image:preprocessing",
        "//sdk/ops",
    ],
)

unity_test(
    name = "graph_test",
    size = "small",
    srcs = ["graph_test.cc"],
    deps = [
        ":graph",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)
