package(default_visibility = ["//visibility:private"])

cc_library(
    name = "program",
    testonly = True,
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    # GoogleTest and the JSON library are slow to optimize, and the time goes to the program.
    copts = ["-O0"],
    data = ["//calib/cli:tare"],
    local_defines = ['TARE_PROGRAM=\\"$(rootpath //calib/cli:tare)\\"'],
    deps = [
        "//calib/data:test_files",
        "@googletest//:gtest_main",
        "@host//:json",
    ],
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
        deps = [
            ":program",
            "//models/onnx:test_model",
        ],
    )
    for name in [
        "commands_test",
        "errors_test",
        "pitfalls_test",
    ]
]
