cc_library(
    name = "fixture",
    testonly = True,
    srcs = [
        "fixture.cc",
    ],
    hdrs = [
        "fixture.h",
    ],
    implementation_deps = [
        "//calib/engine",
        "//calib/sim:tensors",
        "//models/onnx:test_model",
        "//sdk/runtime",
        "@host//:libtorch",
    ],
    deps = [
        "//calib/api:host_without_card",
        "//calib/card:emulated_card",
        "//calib/data:test_files",
        "//tests/support:results",
    ],
)

cc_test(
    name = "points_test",
    srcs = [
        "points_test.cc",
    ],
    data = ["//tests/end_to_end:testdata/gpt.onnx"],
    deps = [
        ":fixture",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "training_test",
    srcs = [
        "training_test.cc",
    ],
    deps = [
        ":fixture",
        "//calib/recipe:recipe_file",
        "@host//:fmt",
    ],
)

cc_test(
    name = "card_test",
    srcs = ["card_test.cc"],
    data = ["//tests/end_to_end:testdata/gpt.onnx"],
    deps = [
        ":fixture",
        "//calib/card:emulated_card",
    ],
)
