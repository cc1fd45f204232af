package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "assessment",
    srcs = ["assessment.cc"],
    hdrs = ["assessment.h"],
    deps = [
        ":metrics",
        "//calib/engine",
        "//calib/engine:deviation",
        "//calib/engine:feeder",
        "//models/quant:parts",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        "//calib/data:dataset",
        "//calib/engine:compared",
        "//models/graph",
        "//models/quant:parts",
        "@host//:fmt",
    ],
)

cc_library(
    name = "progress",
    srcs = ["progress.cc"],
    hdrs = ["progress.h"],
    deps = ["@host//:fmt"],
)

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = ["@host//:fmt"],
)

cc_library(
    name = "precision",
    srcs = [
        "precision.cc",
    ],
    hdrs = [
        "precision.h",
    ],
    deps = [
        "//models/graph",
        "//models/quant:precision",
        "@host//:fmt",
    ],
)

cc_library(
    name = "tell",
    hdrs = ["tell.h"],
    deps = [
        ":text",
        "@host//:fmt",
    ],
)

cc_test(
    name = "metrics_test",
    size = "small",
    srcs = ["metrics_test.cc"],
    deps = [
        ":metrics",
        "@googletest//:gtest_main",
    ],
)
