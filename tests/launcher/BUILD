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
    )
    for name in [
        "bazelw_test",
        "tare_test",
    ]
]
