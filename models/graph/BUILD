package(default_visibility = ["//:models_layer"])

cc_library(
    name = "shape",
    srcs = ["shape.cc"],
    hdrs = ["shape.h"],
)

cc_library(
    name = "expression",
    srcs = ["expression.cc"],
    hdrs = ["expression.h"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:function",
        "@host//:fmt",
    ],
)

cc_library(
    name = "graph",
    srcs = ["graph.cc"],
    hdrs = ["graph.h"],
    deps = [
        ":shape",
        "//models/graph/ops",
        "//sdk/arith:affine",
        "//sdk/arith:limits",
        "//sdk/base:errors",
        "//sdk/image:preprocessing",
        "@host//:fmt",
    ],
)

cc_test(
    name = "graph_test",
    size = "small",
    srcs = ["graph_test.cc"],
    deps = [
        ":graph",
        "//tests/support:results",
    ],
)

cc_library(
    name = "sentinel",
    hdrs = ["sentinel.h"],
)

cc_library(
    name = "roles",
    srcs = ["roles.cc"],
    hdrs = ["roles.h"],
    deps = [
        ":graph",
        ":sentinel",
    ],
)
