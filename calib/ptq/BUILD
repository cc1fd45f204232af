load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "scales",
    srcs = [
        "scales.cc",
    ],
    hdrs = [
        "scales.h",
    ],
    implementation_deps = [
        "//calib/card:kernels",
        "//calib/sim:parameters",
        "//models/quant:solver",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    deps = [
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "point",
    srcs = [
        "point.cc",
    ],
    hdrs = [
        "point.h",
    ],
    deps = [
        ":batch_part",
        ":observation",
        "//calib/api:extensions",
        "//calib/card:transfer",
        "//calib/quantizers:grid",
        "//calib/quantizers:registry",
        "//calib/recipe:plan",
        "//calib/sim:rounding",
        "//calib/sim:tensors",
        "//models/graph",
        "//models/graph:sentinel",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "prepared",
    srcs = [
        "prepared.cc",
    ],
    hdrs = [
        "prepared.h",
    ],
    deps = [
        ":point",
        ":scales",
        ":thaw",
        "//calib/api:extensions",
        "//calib/card:memory",
        "//calib/card:transfer",
        "//calib/engine:feeds",
        "//calib/recipe",
        "//calib/recipe:plan",
        "//calib/sim:executor",
        "//calib/workers:team",
        "//models/graph",
        "//models/serialize",
        "//sdk/format:checksum",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "bias_correction",
    srcs = [
        "bias_correction.cc",
    ],
    hdrs = [
        "bias_correction.h",
    ],
    visibility = ["//calib:__subpackages__"],
    deps = [
        ":channel_moments",
        "//calib/sim:parameters",
        "//calib/sim/ops:sums",
        "//calib/workers:team",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "calibrator",
    srcs = [
        "calibrator.cc",
    ],
    hdrs = [
        "calibrator.h",
    ],
    deps = [
        ":bias_correction",
        ":prepared",
        ":scales",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "thaw",
    srcs = [
        "thaw.cc",
    ],
    hdrs = [
        "thaw.h",
    ],
    implementation_deps = [
        "//calib/data:preprocess_options",
        "//calib/quantizers:names",
        "//calib/recipe:plan",
        "//calib/report:metrics",
        "//calib/sim:parameters",
        "//models/quant:placement",
        "//models/quant:precision",
        "@host//:fmt",
    ],
    deps = [
        "//calib/recipe",
        "//calib/recipe:equalized",
        "//models/graph",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    srcs = [
        "testing.cc",
    ],
    hdrs = [
        "testing.h",
    ],
    implementation_deps = [
        "//calib/engine:feeds",
    ],
    deps = [
        "//calib/data:dataset",
        "//calib/pipeline:calibration",
        "//calib/recipe",
        "//models/graph",
    ],
)

cc_test(
    name = "calibrator_test",
    size = "small",
    srcs = [
        "calibrator_test.cc",
    ],
    deps = [
        ":calibrator",
        ":testing",
        "//calib/engine",
        "//calib/engine:feeds",
        "//calib/sim:freeze",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "batch_part",
    srcs = [
        "batch_part.cc",
    ],
    hdrs = [
        "batch_part.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":observation",
        "//calib/api:extensions",
        "//calib/observers:kinds",
    ],
)

cc_library(
    name = "observation",
    srcs = [
        "observation.cc",
    ],
    hdrs = [
        "observation.h",
    ],
    copts = ["-fopenmp"],
    deps = [
        "//calib/api:extensions",
        "//calib/card:kernels",
        "//calib/observers:histogram",
        "//calib/observers:kinds",
        "//calib/sim:tensors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "smoothing",
    srcs = ["smoothing.cc"],
    hdrs = ["smoothing.h"],
    deps = [
        ":channel_statistics",
        "//calib/recipe:smoothing_layers",
        "//calib/sim:tensors",
        "//models/graph",
    ],
)

cc_library(
    name = "calibration_data",
    srcs = ["calibration_data.cc"],
    hdrs = ["calibration_data.h"],
    deps = [
        "//calib/sim:tensors",
        "//calib/workers:team",
        "//sdk/base:errors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "output_error",
    srcs = ["output_error.cc"],
    hdrs = ["output_error.h"],
    deps = [
        ":calibration_data",
        "//calib/engine:compared",
        "//calib/engine:feeds",
        "//calib/engine:tokens",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "call_cost",
    srcs = ["call_cost.cc"],
    hdrs = ["call_cost.h"],
    deps = [
        ":calibration_data",
        "//calib/engine:feeds",
        "//calib/sim:executor",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "channel_statistics",
    srcs = ["channel_statistics.cc"],
    hdrs = ["channel_statistics.h"],
    deps = [
        ":channel_moments",
        ":prepared",
        "//calib/sim:tensors",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "channel_moments",
    srcs = ["channel_moments.cc"],
    hdrs = ["channel_moments.h"],
    copts = VECTORIZE + ["-fopenmp"],
    deps = [
        "//sdk/arith:wide_vectors",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "channel_moments_test",
    size = "small",
    srcs = ["channel_moments_test.cc"],
    deps = [
        ":channel_moments",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)
