load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_testonly = True)

unity_library(
    name = "readers",
    srcs = [
        "checkpoint.cc",
        "data.cc",
        "models.cc",
        "mutate_onnx.cc",
        "readers.cc",
        "recipe.cc",
    ],
    hdrs = [
        "mutate_onnx.h",
        "readers.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//calib/data",
        "//calib/qat",
        "//calib/scheme:recipe",
        "//models/onnx",
        "//models/passes",
        "//models/tflite",
        "//sdk/format:mapped_file",
        "//tests/support:float_reference",
        "@host//:fmt",
        "@host//:onnx",
        "@host//:zlib",
    ],
    deps = [
        "//sdk/base:errors",
        "//tests/fuzz:dice",
    ],
)

# A library, so that every build compiles and lints it.
cc_library(
    name = "entry_points",
    srcs = ["fuzzer.cc"],
    deps = [
        ":readers",
        "@host//:fmt",
    ],
    alwayslink = True,
)

unity_test(
    name = "replay_test",
    size = "medium",
    srcs = ["replay_test.cc"],
    data = glob(["corpus/**"]),
    deps = [
        ":readers",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)

# Links only with --config=fuzz.
cc_binary(
    name = "fuzzer",
    tags = ["manual"],
    deps = [":entry_points"],
)
