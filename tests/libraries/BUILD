load("//:defs.bzl", "tare_runtime")
load("//sdk/runtime/libraries:rules.bzl", "sealed_static_library")
load("//tools/cross:cpus.bzl", "ARM_CPUS")
load(":libraries_test.bzl", "libraries_test")

# A tiny network with the layers of MLPerf Tiny's ResNet-8, and so with its kernels.
tare_runtime(
    name = "resnet8_runtime",
    models = ["residual_network.tare"],
)

sealed_static_library(
    name = "resnet8_library",
    runtime = ":resnet8_runtime",
)

[
    libraries_test(
        name = architecture + "_test",
        size = "small",
        architecture = architecture,
        data = [
            "app.c",
            "app.cc",
            "own_symbols.c",
            ":resnet8_library",
            "//sdk/format:testdata",
            "//sdk/runtime:installed_headers",
            "//sdk/runtime:shared_library",
            "//sdk/runtime:static_library",
        ],
        script = "libraries_test.sh",
        tags = ["emulated"] if architecture in ARM_CPUS else [],
        target_compatible_with = ["@platforms//cpu:x86_64"],
    )
    for architecture in ARM_CPUS.keys() + ["x86_64"]
]
