package(default_visibility = ["//visibility:private"])

cc_library(
    name = "descriptor",
    hdrs = ["descriptor.h"],
    visibility = [
        "//calib/data:__pkg__",
        "//tests/sshd:__pkg__",
    ],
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

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":channel",
        "//sdk/base:errors",
    ],
)

cc_test(
    name = "channel_test",
    srcs = ["channel_test.cc"],
    deps = [
        ":channel",
        ":testing",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "ssh_address_test",
    srcs = ["ssh_address_test.cc"],
    deps = [
        ":ssh_address",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "ssh_test",
    srcs = ["ssh_test.cc"],
    deps = [
        ":ssh",
        ":testing",
        "//sdk/base:testing",
        "//tests/sshd:loopback_sshd",
        "@host//:fmt",
    ],
)
