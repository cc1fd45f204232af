load("//tools/build:unity.bzl", "unity_test")

package(default_visibility = ["//:models_layer"])

cc_library(
    name = "file_kind",
    srcs = ["file_kind.cc"],
    hdrs = ["file_kind.h"],
)

cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    copts = ["-O1"],
    implementation_deps = [
        ":file_kind",
        "//models/attention",
        "//models/onnx",
        "//models/passes",
        "//models/tflite",
        "//sdk/format:mapped_file",
        "@host//:fmt",
    ],
    deps = [
        "//models/graph",
        "//models/importing",
        "//sdk/base:errors",
    ],
)

unity_test(
    name = "operator_table_test",
    size = "small",
    srcs = ["operator_table_test.cc"],
    data = ["//docs:reference/operators.md"],
    deps = [
        "//models/onnx",
        "//models/tflite",
        "@googletest//:gtest_main",
        "@host//:fmt",
    ],
)
