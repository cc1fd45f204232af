load("//:defs.bzl", "tare_cc_library", "tare_model", "tare_runtime", "tare_validate_test")
load("//tools/cross:device_test.bzl", "device_test")
load("//tools/cross:kit.bzl", "kit")

package(default_testonly = True)

PHOTOS = [
    "photos/dark/0.bmp",
    "photos/dark/1.bmp",
    "photos/light/0.bmp",
    "photos/light/1.bmp",
]

genrule(
    name = "draw_photos",
    srcs = ["draw_photos.py"],
    outs = PHOTOS,
    cmd = "$(execpath @packer//:python) $< $(OUTS)",
    tools = ["@packer//:python"],
)

# A source among generated files, which leaves one of them out.
FOLDER = PHOTOS + ["photos/labels.csv"]

tare_model(
    name = "trained",
    data = FOLDER,
    flags = [
        "--preprocess=unit",
        "--loss=cross-entropy",
    ],
    model = "//tests/end_to_end:model_with_external_data",
    recipe = "float_head.toml",
    train = True,
)

tare_model(
    name = "preset",
    data = PHOTOS[:1],
    flags = ["--preprocess=raw"],
    model = "//tests/end_to_end:model_with_external_data",
    recipe = "megengine-low-bit",
)

tare_model(
    name = "without_data",
    model = "//tests/end_to_end:model_with_external_data",
    recipe = "dynamic",
)

tare_validate_test(
    name = "trained_test",
    size = "small",
    data = FOLDER,
    model = ":trained",
    on = ["armv7:cortex-a7"],
)

# rules_test.py runs these two, and expects them to fail.
tare_validate_test(
    name = "out_of_reach",
    data = ["@fashion_mnist"],
    min_top1 = 0.95,
    model = "//examples/bazel_app:model",
    on = ["x86_64:sse4"],
    samples = 1,
    tags = ["manual"],
)

tare_validate_test(
    name = "on_a_faulty_cpu",
    model = "//examples/bazel_app:model",
    on = ["x86_64:sse4"],
    tags = ["manual"],
)

kit(
    name = "apps",
    arm_programs = ["//examples/bazel_app:classify"],
    target_compatible_with = ["@platforms//cpu:x86_64"],
    x86_64_programs = ["//examples/bazel_app:classify"],
)

sh_test(
    name = "rules_test",
    srcs = ["@packer//:python"],
    args = ["$(rootpath rules_test.py)"],
    data = [
        "rules_test.py",
        ":apps",
        ":on_a_faulty_cpu",
        ":out_of_reach",
        ":preset",
        ":trained",
        ":without_data",
        "//calib/cli:tare",
        "//examples/bazel_app:model",
        "//rules/embed",
        "//rules/embed:select_kernels",
        "//tests/end_to_end:faulty_runner",
        "//tools/cross:kit",
        "@fashion_mnist",
    ],
)

tare_cc_library(
    name = "embedded_preset",
    model = ":preset",
    namespace = "models::preset",
    runtime = "//sdk/runtime:static_library",
)

tare_cc_library(
    name = "embedded_trained",
    model = ":trained",
    runtime = "//sdk/runtime:static_library",
)

device_test(
    name = "embedded_test",
    size = "small",
    srcs = ["embedded_test.cc"],
    data = [":preset"],
    deps = [
        ":embedded_preset",
        ":embedded_trained",
        "//sdk/format:mapped_file",
        "//tests/support:results",
    ],
)

tare_cc_library(
    name = "classifier",
    model = "//sdk/format:testdata/v1.tare",
)

tare_cc_library(
    name = "decoder",
    model = "//sdk/format:testdata/v1_sampling_and_decoding.tare",
)

tare_runtime(
    name = "more_kernels",
    operators = [
        "fully_connected",
    ],
)

device_test(
    name = "some_kernels_test",
    size = "small",
    srcs = ["some_kernels_test.cc"],
    copts = ["-O0"],
    data = ["//sdk/format:testdata"],
    deps = [
        ":classifier",
        ":decoder",
        ":more_kernels",
        "//tests/support:device_models",
        "//tests/support:results",
    ],
)

device_test(
    name = "all_kernels_test",
    size = "small",
    srcs = ["all_kernels_test.cc"],
    copts = ["-O0"],
    data = ["//sdk/format:testdata"],
    deps = [
        ":classifier",
        "//sdk/runtime",
        "//tests/support:device_models",
        "//tests/support:results",
    ],
)
