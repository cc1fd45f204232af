package(default_visibility = ["//visibility:private"])

cc_library(
    name = "program",
    testonly = True,
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    # GoogleTest and the JSON library are slow to optimize, and the time goes to the program.
    copts = ["-O0"],
    data = ["//calib/cli:tare"],
    deps = [
        "//calib/data:test_files",
        "@googletest//:gtest_main",
        "@host//:json",
    ],
)

exports_files(
    ["testdata/gpt.onnx"],
    visibility = ["//tests/host:__pkg__"],
)

filegroup(
    name = "model_with_external_data",
    srcs = glob(["testdata/dynamo.onnx*"]),
    visibility = ["//tests/rules:__pkg__"],
)

cc_test(
    name = "reference_test",
    srcs = ["reference_test.cc"],
    copts = ["-O0"],
    data = glob(["testdata/*"]),
    deps = [":program"],
)

[
    cc_test(
        name = name,
        srcs = [name + ".cc"],
        copts = ["-O0"],
        data = ["//calib/data:test_data"] + glob(["testdata/dynamo*"]),
        deps = [
            ":program",
            "//calib/data:npy",
            "//models/onnx:test_model",
        ],
    )
    for name in [
        "accidents_test",
        "commands_test",
        "errors_test",
        "labels_test",
        "limits_test",
        "pitfalls_test",
        "saved_files_test",
    ]
]

cc_binary(
    name = "faulty_runner",
    testonly = True,
    srcs = ["planted_fault.cc"],
    features = ["fully_static_link"],
    linkopts = [
        "-Wl,--wrap=xnn_create_fully_connected_nc_f32",
        "-Wl,--wrap=xnn_create_fully_connected_nc_qd8_f32_qc8w",
        "-Wl,--wrap=xnn_create_fully_connected_nc_qs8_qc8w",
    ],
    target_compatible_with = ["@platforms//cpu:x86_64"],
    visibility = ["//tests/rules:__pkg__"],
    deps = [
        "//sdk/runner:main",
        "@xnnpack",
    ],
)

cc_test(
    name = "validate_test",
    srcs = ["validate_test.cc"],
    copts = ["-O0"],
    data = [
        "testdata/bert.onnx",
        "testdata/bert_inputs.npz",
        ":faulty_runner",
        "//tools/cross:kit",
    ],
    deps = [
        ":program",
        "//models/onnx:test_model",
        "//tests/sshd:loopback_sshd",
    ],
)

cc_test(
    name = "train_test",
    srcs = [
        "train_test.cc",
    ],
    copts = ["-O0"],
    data = ["//examples:extend"],
    deps = [
        ":training_fixture",
        "//models/onnx:test_model",
    ],
)

cc_library(
    name = "training_fixture",
    testonly = True,
    hdrs = [
        "training_fixture.h",
    ],
    deps = [
        ":program",
        "//models/onnx:test_model",
    ],
)

cc_test(
    name = "workers_test",
    srcs = [
        "workers_test.cc",
    ],
    copts = ["-O0"],
    deps = [
        ":training_fixture",
    ],
)

cc_binary(
    name = "libcuda.so.1",
    testonly = True,
    srcs = [
        "fake_cuda_driver.cc",
    ],
    linkshared = True,
    target_compatible_with = ["@platforms//cpu:x86_64"],
)

cc_test(
    name = "doctor_test",
    srcs = [
        "doctor_test.cc",
    ],
    copts = ["-O0"],
    data = [
        ":libcuda.so.1",
        "//tools/cross:kit",
    ],
    deps = [
        ":program",
    ],
)

cc_test(
    name = "device_test",
    srcs = ["device_test.cc"],
    copts = ["-O0"],
    data = [
        ":libcuda.so.1",
        ":tare_with_cuda_card",
        ":tare_with_emulated_card",
    ],
    deps = [":training_fixture"],
)

# The CUDA build's own code, kernels included, over whichever LibTorch is in use.
cc_binary(
    name = "tare_with_cuda_card",
    testonly = True,
    deps = [
        "//calib/card:cuda_card",
        "//calib/cli:main",
    ],
)

cc_binary(
    name = "tare_with_emulated_card",
    testonly = True,
    deps = [
        "//calib/card:emulated_card",
        "//calib/cli:main",
    ],
)

cc_test(
    name = "transformer_test",
    timeout = "long",
    srcs = ["transformer_test.cc"],
    copts = ["-O0"],
    data = glob(["testdata/*"]) + [
        "//examples:embed",
        "//tools/cross:kit",
    ],
    deps = [
        ":program",
        "//models/onnx:test_model",
    ],
)

[
    cc_test(
        name = name,
        srcs = [name + ".cc"],
        copts = ["-O0"],
        data = glob(["testdata/*"]),
        deps = [":training_fixture"],
    )
    for name in [
        "budget_test",
        "methods_test",
        "report_test",
    ]
]

cc_test(
    name = "stored_files_test",
    srcs = ["stored_files_test.cc"],
    copts = ["-O0"],
    data = glob(["stored/**"]),
    deps = [":program"],
)
