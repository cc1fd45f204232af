package(default_visibility = ["//visibility:private"])

# Free of ONNX's headers, which are slow to compile.
cc_library(
    name = "operators",
    srcs = [
        "activation.cc",
        "constant.cc",
        "elementwise.cc",
        "indexing.cc",
        "logic.cc",
        "movement.cc",
        "normalization.cc",
        "onnx_node.cc",
        "operators.cc",
        "pool.cc",
        "resize.cc",
        "softmax.cc",
        "squeeze.cc",
        "weighted.cc",
        "window.cc",
        "window.h",
    ],
    hdrs = [
        "onnx_node.h",
        "operators.h",
        "squeeze.h",
    ],
    visibility = [
        "//models/load:__pkg__",
        "//tests/fuzz/readers:__pkg__",
    ],
    deps = [
        "//models/graph",
        "//models/graph:expression",
        "//models/graph:shape",
        "//models/graph/ops",
        "//models/importing",
        "//models/passes:permutation",
        "//sdk/arith:window",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "import",
    srcs = [
        "element_types.cc",
        "element_types.h",
        "import.cc",
        "model_file.cc",
        "model_file.h",
        "tensor_proto.cc",
        "tensor_proto.h",
    ],
    hdrs = ["import.h"],
    visibility = [
        "//models/load:__pkg__",
        "//tests/fuzz/readers:__pkg__",
    ],
    deps = [
        ":operators",
        "//models/graph",
        "//models/graph:shape",
        "//models/importing",
        "//models/importing:limits",
        "//models/importing:options",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:onnx",
    ],
)

cc_library(
    name = "export",
    srcs = [
        "export.cc",
        "model_writer.cc",
        "model_writer.h",
        "write_hybrid.cc",
        "write_hybrid.h",
        "write_operator.cc",
        "write_operator.h",
    ],
    hdrs = ["export.h"],
    implementation_deps = [
        "//models/passes:layout",
        "//models/quant:dynamic",
        "//models/quant:placement",
        "//models/quant:precision",
        "@host//:onnx",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//models/exporting",
        "//models/graph",
    ],
)

cc_library(
    name = "test_model",
    testonly = True,
    srcs = ["test_model.cc"],
    hdrs = ["test_model.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//models/graph:shape",
        "@googletest//:gtest_main",
        "@host//:onnx",
    ],
)

cc_test(
    name = "import_test",
    size = "small",
    srcs = [
        "import_test.cc",
        "operators_test.cc",
    ],
    deps = [
        ":import",
        ":test_model",
        "//models/passes:reference",
        "//tests/support:results",
        "@host//:onnx",
    ],
)
