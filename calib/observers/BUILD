load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "saved_state",
    hdrs = ["saved_state.h"],
)

cc_library(
    name = "histogram",
    srcs = ["histogram.cc"],
    hdrs = ["histogram.h"],
    copts = VECTORIZE,
    visibility = ["//calib:__subpackages__"],
    deps = [
        ":bins",
        ":saved_state",
        "//calib/api:extensions",
        "//sdk/arith:wide_vectors",
    ],
)

cc_library(
    name = "distribution",
    srcs = [
        "binned_distribution.cc",
        "exact_distribution.cc",
    ],
    hdrs = ["distribution.h"],
    copts = VECTORIZE,
    deps = [
        ":histogram",
        "//calib/api:extensions",
        "//sdk/arith:wide_vectors",
    ],
)

cc_library(
    name = "searches",
    srcs = [
        "grid_search.cc",
        "kl_search.cc",
        "l2_search.cc",
    ],
    hdrs = [
        "grid_search.h",
        "kl_search.h",
        "l2_search.h",
    ],
    deps = [
        ":distribution",
        "//calib/api:extensions",
        "//calib/quantizers:grid",
    ],
)

cc_library(
    name = "observers",
    srcs = [
        "distribution_observers.cc",
        "range_observers.cc",
    ],
    hdrs = ["observers.h"],
    visibility = ["//calib/quantizers:__pkg__"],
    deps = [
        ":distribution",
        ":histogram",
        ":kinds",
        ":saved_state",
        ":searches",
        "//calib/api:extensions",
    ],
)

cc_test(
    name = "observers_test",
    size = "small",
    srcs = ["observers_test.cc"],
    deps = [
        ":kinds",
        "//calib/api:extensions",
        "//calib/quantizers:grid",
        "//calib/quantizers:names",
        "//calib/quantizers:registry",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "kinds",
    hdrs = [
        "kinds.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":histogram",
        "//calib/api:extensions",
    ],
)

cc_library(
    name = "bins",
    hdrs = [
        "bins.h",
    ],
    visibility = ["//calib:__subpackages__"],
)
