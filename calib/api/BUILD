cc_library(
    name = "extensions",
    hdrs = ["extensions.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/base:status",
    ],
)

cc_library(
    name = "batches",
    hdrs = ["batches.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:status",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "training",
    hdrs = [
        "training.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":batches",
    ],
)
