load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

package(default_testonly = True)

cc_library(
    name = "readers",
    srcs = [
        "checkpoint.cc",
        "data.cc",
        "models.cc",
        "readers.cc",
        "recipe.cc",
    ],
    hdrs = ["readers.h"],
    copts = ["-O1"],
    deps = [
        "//calib/checkpoint",
        "//calib/data:dataset",
        "//calib/data:decode",
        "//calib/data:labels_csv",
        "//calib/data:targets",
        "//calib/quantizers:grid",
        "//calib/recipe:plan",
        "//calib/recipe:recipe_file",
        "//models/onnx:import",
        "//models/passes:optimize",
        "//models/passes:reference",
        "//models/tflite:import",
        "//sdk/base:errors",
        "//sdk/format:mapped_file",
        "//tests/fuzz:dice",
        "@host//:fmt",
        "@host//:zlib",
    ],
)

cc_library(
    name = "mutate_onnx",
    srcs = ["mutate_onnx.cc"],
    hdrs = ["mutate_onnx.h"],
    copts = ["-O1"],
    deps = [
        "//models/onnx:operators",
        "//tests/fuzz:dice",
        "@host//:onnx",
    ],
)

# A library, so that every build compiles and lints it.
cc_library(
    name = "entry_points",
    srcs = ["fuzzer.cc"],
    deps = [
        ":mutate_onnx",
        ":readers",
        "@host//:fmt",
    ],
    alwayslink = True,
)

cc_test(
    name = "replay_test",
    size = "medium",
    srcs = ["replay_test.cc"],
    copts = ["-O0"],
    data = glob(["corpus/**"]),
    deps = [
        ":mutate_onnx",
        ":readers",
        "//tests/support:results",
    ],
)

# Links only with --config=fuzz.
cc_binary(
    name = "fuzzer",
    tags = ["manual"],
    deps = [":entry_points"],
)
