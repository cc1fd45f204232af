load("//sdk:device_library.bzl", "device_library")
load("//third_party:device_code.bzl", "FOR_SIZE")
load("//tools/cross:device_test.bzl", "device_test")

# Every XNNPACK call is in this package, so that the library can be upgraded.
device_library(
    name = "xnnpack",
    srcs = [
        "buffer_bytes.cc",
        "elementwise.cc",
        "hybrid.cc",
        "library.cc",
        "movement.cc",
        "operator_step.h",
        "packing.h",
        "pool.cc",
        "weighted.cc",
        "weights_cache.cc",
        "weights_cache.h",
    ],
    hdrs = [
        "library.h",
        "operator.h",
        "steps.h",
    ],
    copts = FOR_SIZE,
    implementation_deps = ["@xnnpack"],
    visibility = ["//sdk/runtime:__subpackages__"],
    deps = [
        "//sdk/arith:window",
        "//sdk/base:errors",
        "//sdk/runtime:memory",
        "//sdk/runtime:row_codes",
        "//sdk/runtime:step",
    ],
)

device_test(
    name = "library_test",
    size = "small",
    srcs = ["library_test.cc"],
    every_cpu = True,
    deps = [
        ":xnnpack",
        "//tests/support:results",
        "@cpuinfo",
        "@xnnpack",
    ],
)
