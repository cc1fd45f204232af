load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

unity_library(
    name = "graph",
    srcs = [
        "expression.cc",
        "graph.cc",
        "ops/elementwise.cc",
        "ops/indexing.cc",
        "ops/mat_mul.cc",
        "ops/movement.cc",
        "ops/normalize.cc",
        "ops/op.cc",
        "ops/pool.cc",
        "ops/resize.cc",
        "ops/rule.cc",
        "ops/softmax.cc",
        "ops/typed.cc",
        "ops/weighted.cc",
        "ops/window.cc",
        "ops/window.h",
        "roles.cc",
        "shape.cc",
    ],
    hdrs = [
        "expression.h",
        "graph.h",
        "ops/elementwise.h",
        "ops/indexing.h",
        "ops/mat_mul.h",
        "ops/movement.h",
        "ops/normalize.h",
        "ops/op.h",
        "ops/pool.h",
        "ops/resize.h",
        "ops/rule.h",
        "ops/softmax.h",
        "ops/typed.h",
        "ops/weighted.h",
        "roles.h",
        "sentinel.h",
        "shape.h",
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
