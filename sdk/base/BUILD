package(default_visibility = ["//:sdk_layer"])

cc_library(
    name = "status",
    hdrs = ["status.h"],
)

cc_library(
    name = "errors",
    hdrs = ["errors.h"],
    deps = [":status"],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":status",
        "@googletest//:gtest_main",
    ],
)
