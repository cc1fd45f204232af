load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:models_layer"])

unity_library(
    name = "attention",
    srcs = [
        "fuse.cc",
        "kv_cache.cc",
        "probe.cc",
        "site.cc",
    ],
    hdrs = [
        "fuse.h",
        "kv_cache.h",
        "probe.h",
        "site.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        "//models/serialize",
        "//sdk/runtime",
        "@host//:fmt",
    ],
    deps = [
        "//models/graph",
        "//sdk/base:errors",
    ],
)
