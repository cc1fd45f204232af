package(
    default_testonly = True,
    default_visibility = ["//visibility:private"],
)

cc_library(
    name = "relay",
    srcs = ["relay.cc"],
    hdrs = ["relay.h"],
    linkopts = ["-pthread"],
    deps = ["//calib/base"],
)

cc_library(
    name = "loopback_sshd",
    srcs = ["loopback_sshd.cc"],
    hdrs = ["loopback_sshd.h"],
    copts = ["-O0"],
    data = [
        "@nss_wrapper//:library",
        "@uid_wrapper//:library",
    ],
    local_defines = [
        'TARE_NSS_WRAPPER=\\"$(rootpath @nss_wrapper//:library)\\"',
        'TARE_UID_WRAPPER=\\"$(rootpath @uid_wrapper//:library)\\"',
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":relay",
        "//calib/base",
        "@googletest//:gtest_main",
        "@host//:fmt",
        "@openssh//:location",
    ],
)
