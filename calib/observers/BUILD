load("//sdk/arith:copts.bzl", "VECTORIZE")

cc_library(
    name = "histogram",
    srcs = ["histogram.cc"],
    hdrs = ["histogram.h"],
    copts = VECTORIZE,
    deps = ["//models/quant:range"],
)

cc_library(
    name = "observer",
    srcs = [
        "observer.cc",
        "range_search.cc",
        "range_search.h",
    ],
    hdrs = ["observer.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":histogram",
        "//models/quant:range",
    ],
)

cc_test(
    name = "observer_test",
    size = "small",
    srcs = ["observer_test.cc"],
    deps = [
        ":observer",
        "@googletest//:gtest_main",
    ],
)
