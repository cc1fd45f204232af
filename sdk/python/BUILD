load("//:version.bzl", "VERSION")
load("//third_party:device_code.bzl", "by_cpu")
load(":wheel.bzl", "wheel")

wheel(
    name = "wheel",
    srcs = glob(["tare/*.py"]) + [
        "tare/py.typed",
        "//sdk/runtime:shared_library",
    ],
    license_files = [
        "@cpuinfo//:LICENSE",
        "@flatbuffers//:LICENSE",
        "@fxdiv//:LICENSE",
        "@highway//:LICENSE",
        "@pthreadpool//:LICENSE",
        "@xnnpack//:LICENSE",
    ],
    notices = "//:THIRD_PARTY_NOTICES.md",
    platform = by_cpu({
        "aarch64": "linux_aarch64",
        "armv7": "linux_armv7l",
        "x86_64": "linux_x86_64",
    }),
    version = VERSION,
    visibility = ["//visibility:public"],
)

sh_test(
    name = "wheel_test",
    size = "small",
    srcs = ["wheel_test.sh"],
    args = [
        "$(rootpath @packer//:python)",
        "$(rootpath :wheel)",
    ],
    data = [
        "model_test.py",
        ":wheel",
        "//sdk/format:testdata",
        "//tests/support:write_device_models",
        "@packer//:python",
    ],
)
