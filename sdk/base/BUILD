load("//sdk:device_library.bzl", "device_library")

package(default_visibility = ["//:sdk_layer"])

exports_files(
    ["status.h"],
    visibility = ["//sdk/runtime:__pkg__"],
)

device_library(
    name = "status",
    hdrs = ["status.h"],
)

# As tare_cc.h includes it.
device_library(
    name = "public_status",
    hdrs = ["status.h"],
    include_prefix = "tare",
    strip_include_prefix = "/sdk/base",
)

device_library(
    name = "errors",
    hdrs = ["errors.h"],
    deps = [":status"],
)
