cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    implementation_deps = [
        "//models/onnx:import",
        "//models/passes:optimize",
        "//models/tflite:import",
        "//sdk/format:mapped_file",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//models/graph",
        "//models/importing:options",
        "//sdk/base:errors",
    ],
)

cc_test(
    name = "operator_table_test",
    size = "small",
    srcs = ["operator_table_test.cc"],
    data = ["//docs:models.md"],
    deps = [
        "//models/onnx:operators",
        "//models/tflite:operators",
        "@googletest//:gtest_main",
        "@host//:fmt",
    ],
)
