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
    name = "compared",
    srcs = [
        "compared.cc",
    ],
    hdrs = [
        "compared.h",
    ],
    deps = [
        "//calib/engine:batch_axis",
        "//calib/recipe:plan",
        "//calib/recipe:smoothing_layers",
        "//models/graph",
        "//models/quant:parts",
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
        ":compared",
        ":lesson",
        ":losses",
        "//calib/api:batches",
        "//calib/engine:feeds",
        "//calib/engine:samples",
        "//calib/ptq:prepared",
        "//calib/recipe:recipe_file",
        "//calib/sim:executor",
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
    deps = [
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
        "//calib/recipe:smoothing_layers",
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

cc_test(
    name = "compared_test",
    size = "small",
    srcs = [
        "compared_test.cc",
    ],
    deps = [
        ":compared",
        "//calib/recipe:plan",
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
