load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

# Its loops run once for a model, and optimizing them further takes long.
unity_library(
    name = "onnx",
    srcs = [
        "activation.cc",
        "constant.cc",
        "element_types.cc",
        "element_types.h",
        "elementwise.cc",
        "export.cc",
        "import.cc",
        "indexing.cc",
        "logic.cc",
        "model_file.cc",
        "model_file.h",
        "model_writer.cc",
        "model_writer.h",
        "movement.cc",
        "normalization.cc",
        "onnx_node.cc",
        "operators.cc",
        "pool.cc",
        "resize.cc",
        "selection.cc",
        "softmax.cc",
        "squeeze.cc",
        "squeeze.h",
        "tensor_proto.cc",
        "tensor_proto.h",
        "weighted.cc",
        "window.cc",
        "window.h",
        "write_hybrid.cc",
        "write_hybrid.h",
        "write_operator.cc",
        "write_operator.h",
    ],
    hdrs = [
        "export.h",
        "import.h",
        "onnx_node.h",
        "operators.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//models/passes",
        "//models/quant",
        "//sdk/arith:window",
        "//sdk/format:integers",
        "@host//:fmt",
        "@host//:onnx",
    ],
    deps = [
        "//models/exporting",
        "//models/graph",
        "//models/importing",
        "//sdk/base:errors",
    ],
)

unity_test(
    name = "onnx_test",
    size = "small",
    srcs = [
        "import_test.cc",
        "operators_test.cc",
    ],
    deps = [
        ":onnx",
        "//tests/support:float_reference",
        "//tests/support:onnx_model",
        "//tests/support:results",
        "@googletest//:gtest_main",
        "@host//:onnx",
    ],
)
