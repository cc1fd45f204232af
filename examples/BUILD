cc_binary(
    name = "predict",
    srcs = ["predict.c"],
    copts = [
        "-std=c99",
        "-pedantic",
    ],
    deps = ["//sdk/runtime"],
)
