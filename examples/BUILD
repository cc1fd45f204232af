cc_binary(
    name = "predict",
    srcs = ["predict.c"],
    copts = [
        "-std=c99",
        "-pedantic",
    ],
    deps = ["//sdk/runtime"],
)

cc_binary(
    name = "extend",
    srcs = [
        "extend.cc",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//calib/api:host",
    ],
)
