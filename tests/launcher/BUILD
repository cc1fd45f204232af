# `tare` and `bazelw` are links to the real launchers.
[
    sh_test(
        name = name,
        size = "small",
        srcs = [name + ".sh"],
        data = glob(["fakes/*"]) + [
            "bazelw",
            "harness.sh",
            "tare",
            "//tools/setup:launcher_files",
        ],
        # The launchers never run on a device.
        target_compatible_with = ["@platforms//cpu:x86_64"],
    )
    for name in [
        "bazelw_test",
        "libtorch_test",
        "lock_test",
        "tare_test",
    ]
]
