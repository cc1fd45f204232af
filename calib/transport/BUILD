package(default_visibility = ["//visibility:private"])

cc_library(
    name = "descriptor",
    hdrs = ["descriptor.h"],
    visibility = ["//tests/sshd:__pkg__"],
)

cc_library(
    name = "log_tail",
    srcs = ["log_tail.cc"],
    hdrs = ["log_tail.h"],
    linkopts = ["-pthread"],
    deps = [":descriptor"],
)

cc_library(
    name = "channel",
    srcs = ["channel.cc"],
    hdrs = ["channel.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":descriptor",
        ":log_tail",
        "//sdk/base:errors",
        "//sdk/base:status",
        "@host//:fmt",
    ],
)

cc_library(
    name = "ssh_address",
    srcs = ["ssh_address.cc"],
    hdrs = ["ssh_address.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:errors",
        "//sdk/base:status",
        "@host//:fmt",
    ],
)

cc_library(
    name = "ssh",
    srcs = ["ssh.cc"],
    hdrs = ["ssh.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":channel",
        ":descriptor",
        ":ssh_address",
        "//sdk/base:errors",
        "//sdk/base:status",
        "@host//:fmt",
    ],
)
