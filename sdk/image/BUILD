load("//sdk:device_library.bzl", "device_library")
load("//third_party:device_code.bzl", "FOR_SIZE")
load("//tools/cross:device_test.bzl", "device_test")

package(default_visibility = ["//:sdk_layer"])

device_library(
    name = "preprocessing",
    hdrs = ["preprocessing.h"],
)

device_library(
    name = "image",
    hdrs = ["image.h"],
)

device_library(
    name = "resample",
    srcs = [
        "resample_antialiased.cc",
        "resample_plain.cc",
    ],
    hdrs = ["resample.h"],
    # GCC vectorizes loops of unknown length only at this level.
    copts = ["-O3"],
    visibility = ["//visibility:private"],
    deps = [":image"],
)

device_library(
    name = "fit",
    srcs = ["fit.cc"],
    hdrs = ["fit.h"],
    copts = FOR_SIZE,
    deps = [
        ":image",
        ":preprocessing",
        ":resample",
        "//sdk/base:errors",
        "//sdk/base:status",
    ],
)

device_library(
    name = "normalize",
    hdrs = ["normalize.h"],
    deps = [":preprocessing"],
)

device_library(
    name = "preprocess",
    srcs = ["preprocess.cc"],
    hdrs = ["preprocess.h"],
    deps = [
        ":fit",
        ":image",
        ":normalize",
        ":preprocessing",
        "//sdk/base:errors",
        "//sdk/base:status",
    ],
)

device_test(
    name = "preprocess_test",
    size = "small",
    srcs = ["preprocess_test.cc"],
    deps = [
        ":fit",
        ":preprocess",
        "//tests/support:results",
    ],
)
