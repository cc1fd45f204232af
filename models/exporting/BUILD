load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:models_layer"])

# What the exporters of all formats share.
unity_library(
    name = "exporting",
    srcs = [
        "activation.cc",
        "lower.cc",
        "pin.cc",
        "room_for_bias.cc",
        "room_for_bias.h",
        "sixteen_by_eight.cc",
        "sixteen_by_eight.h",
    ],
    hdrs = [
        "activation.h",
        "exported.h",
        "lower.h",
        "names.h",
        "pin.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//models/importing",
        "//models/quant",
        "//sdk/arith:limits",
    ],
    deps = ["//models/graph"],
)
