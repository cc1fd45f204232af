cc_library(
    name = "losses",
    srcs = [
        "losses.cc",
    ],
    hdrs = [
        "losses.h",
    ],
    deps = [
        "//calib/api:batches",
        "//calib/card:transfer",
        "//calib/engine:tokens",
        "//calib/sim:tensors",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "objective",
    srcs = [
        "objective.cc",
    ],
    hdrs = [
        "objective.h",
    ],
    deps = [
        ":lesson",
        ":losses",
        "//calib/api:batches",
        "//calib/engine:compared",
        "//calib/engine:feeds",
        "//calib/engine:samples",
        "//calib/engine:tokens",
        "//calib/ptq:prepared",
        "//calib/recipe:recipe_file",
        "//calib/sim:executor",
        "//models/graph:roles",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "optimizer",
    srcs = [
        "optimizer.cc",
    ],
    hdrs = [
        "optimizer.h",
    ],
    visibility = ["//calib:__subpackages__"],
    deps = [
        "//calib/card:kernels",
        "//calib/card:transfer",
        "//calib/checkpoint",
        "//calib/recipe",
        "//calib/sim:tensors",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "trainables",
    srcs = [
        "trainables.cc",
    ],
    hdrs = [
        "trainables.h",
    ],
    deps = [
        ":optimizer",
        "//calib/card:transfer",
        "//calib/checkpoint",
        "//calib/ptq:prepared",
        "//calib/recipe:equalized",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "oscillation",
    srcs = [
        "oscillation.cc",
    ],
    hdrs = [
        "oscillation.h",
    ],
    deps = [
        "//calib/card:kernels",
        "//calib/checkpoint",
        "//calib/ptq:prepared",
        "//models/quant:precision",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "origin",
    srcs = [
        "origin.cc",
    ],
    hdrs = [
        "origin.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//calib/api:batches",
        "//calib/checkpoint",
        "//calib/ptq:prepared",
        "//calib/recipe:recipe_file",
        "//calib/sim:freeze",
        "//models/serialize",
        "//sdk/format:checksum",
        "@host//:fmt",
    ],
)

cc_library(
    name = "trainer",
    srcs = [
        "trainer.cc",
    ],
    hdrs = [
        "trainer.h",
    ],
    implementation_deps = [
        ":objective",
        ":optimizer",
        ":origin",
        ":oscillation",
        ":trainables",
        "//calib/checkpoint",
        "//models/quant:precision",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":gradual_rounding",
        ":supervision",
        "//calib/api:batches",
        "//calib/api:training",
        "//calib/ptq:prepared",
        "//calib/workers:agreement",
    ],
)

cc_test(
    name = "formulas_test",
    size = "small",
    srcs = [
        "formulas_test.cc",
    ],
    deps = [
        ":losses",
        ":optimizer",
        ":oscillation",
        "//calib/ptq:calibrator",
        "//calib/sim:tensors",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "lesson",
    srcs = ["lesson.cc"],
    hdrs = ["lesson.h"],
    deps = [
        "//calib/api:batches",
        "//calib/card:transfer",
        "//calib/engine:samples",
        "//calib/ptq:prepared",
        "//models/graph:roles",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "supervision",
    hdrs = ["supervision.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:status",
    ],
)

cc_library(
    name = "hardening",
    srcs = ["hardening.cc"],
    hdrs = ["hardening.h"],
    visibility = ["//calib:__subpackages__"],
    deps = [
        "//calib/card:transfer",
        "//calib/sim:tensors",
        "//sdk/arith:affine",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "gradual_rounding",
    srcs = ["gradual_rounding.cc"],
    hdrs = ["gradual_rounding.h"],
    deps = [
        ":hardening",
        "//calib/checkpoint",
        "//calib/ptq:call_cost",
        "//calib/ptq:prepared",
        "//calib/refine:layer_weights",
        "//models/quant:precision",
        "@host//:fmt",
        "@host//:libtorch",
    ],
)
