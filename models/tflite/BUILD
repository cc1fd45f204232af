load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

genrule(
    name = "generate_schema",
    srcs = ["tflite.fbs"],
    outs = ["tflite_generated.h"],
    cmd = "$(execpath @flatbuffers//:flatc) --cpp --scoped-enums --gen-object-api --no-warnings -o $(@D) $<",
    tools = ["@flatbuffers//:flatc"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "schema",
    hdrs = ["tflite_generated.h"],
    visibility = ["//visibility:private"],
    deps = ["@flatbuffers"],
)

# Its loops run once for a model, and optimizing them further takes long.
unity_library(
    name = "tflite",
    srcs = [
        "constant.cc",
        "control_flow.cc",
        "detection.cc",
        "dilation.cc",
        "dilation.h",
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
        "names.cc",
        "names.h",
        "nearest.h",
        "node_writer.h",
        "operators.cc",
        "pool.cc",
        "recurrent.cc",
        "sparse.cc",
        "sparse.h",
        "tensor.cc",
        "tensor.h",
        "types.h",
        "variables.cc",
        "variables.h",
        "versions.cc",
        "versions.h",
        "weighted.cc",
        "window.cc",
        "window.h",
        "write_float.cc",
        "write_float.h",
        "write_operator.cc",
        "write_operator.h",
        "write_table.cc",
        "write_table.h",
    ],
    hdrs = [
        "export.h",
        "import.h",
        "operators.h",
    ],
    copts = [
        "-O1",
        # FlexBuffers would otherwise need the whole library, to parse numbers in strings.
        "-DFLATBUFFERS_LOCALE_INDEPENDENT=0",
    ],
    implementation_deps = [
        "//models/passes",
        "//models/quant",
        "//sdk/arith:sampling",
        "//sdk/arith:window",
        "//sdk/format:integers",
        "@host//:fmt",
    ],
    deps = [
        ":schema",
        "//models/exporting",
        "//models/graph",
        "//models/importing",
        "//sdk/base:errors",
    ],
)

unity_test(
    name = "tflite_test",
    size = "small",
    srcs = ["import_test.cc"],
    deps = [
        ":schema",
        ":tflite",
        "//tests/support:float_reference",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)
