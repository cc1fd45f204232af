package(default_testonly = True)

# pack.py finds these by their paths among its runfiles.
filegroup(
    name = "contents",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ) + [
        "//:THIRD_PARTY_NOTICES.md",
        "//calib/cli:tare",
        "//calib/sim/gpu/cuda:kernel_check",
        "//examples/fashion_mnist:classifier.py",
        "//examples/fashion_mnist:model.onnx",
        "//tests/conformance:operator_check",
        "//tools/release:bundle.py",
        "@fashion_mnist",
    ],
)

ENVIRONMENT = {"PYTHONPATH": "tools/release"}

sh_binary(
    name = "pack",
    srcs = ["@packer//:python"],
    args = ["$(rootpath pack.py)"],
    data = [
        "pack.py",
        ":contents",
    ],
    env = ENVIRONMENT,
)

sh_test(
    name = "check_test",
    srcs = ["@packer//:python"],
    args = ["$(rootpath check_test.py)"],
    data = [
        "check_test.py",
        ":contents",
    ],
    env = ENVIRONMENT,
)
