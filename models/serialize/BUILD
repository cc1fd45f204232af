load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:models_layer"])

# Its loops run once for a model, and optimizing them further takes long.
unity_library(
    name = "serialize",
    srcs = [
        "read.cc",
        "write.cc",
        "write_attributes.h",
    ],
    hdrs = ["serialize.h"],
    copts = ["-O1"],
    implementation_deps = [
        "//models/quant",
        "//sdk/format:checksum",
        "//sdk/format:integers",
        "//sdk/format:packing",
        "//sdk/format:preprocessing",
        "//sdk/format:reader",
        "//sdk/format:verify",
    ],
    deps = ["//models/graph"],
)

unity_test(
    name = "serialize_test",
    size = "small",
    srcs = ["serialize_test.cc"],
    data = ["//sdk/format:testdata"],
    deps = [
        ":serialize",
        "//models/quant",
        "//sdk/format:mapped_file",
        "//tests/support:results",
        "@googletest//:gtest_main",
    ],
)
