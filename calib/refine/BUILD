package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "setting",
    hdrs = ["setting.h"],
    deps = [
        "//calib/ptq:calibration_data",
        "//calib/recipe",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "layer_weights",
    srcs = ["layer_weights.cc"],
    hdrs = ["layer_weights.h"],
    deps = [
        "//calib/ptq:scales",
        "//calib/recipe:equalized",
        "//calib/sim:parameters",
        "//models/graph",
        "//models/quant:precision",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "scale_search",
    srcs = ["scale_search.cc"],
    hdrs = ["scale_search.h"],
    deps = [
        ":layer_weights",
        ":setting",
        "//calib/card:transfer",
        "//calib/engine:feeds",
        "//calib/ptq:call_cost",
        "//calib/recipe:plan",
        "//calib/report:progress",
        "//calib/sim/ops:bounds",
        "//calib/sim/ops:sums",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "input_moments",
    srcs = ["input_moments.cc"],
    hdrs = ["input_moments.h"],
    deps = [
        "//calib/card:transfer",
        "//calib/feed:random",
        "//calib/sim:tensors",
        "//models/graph",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "gptq",
    srcs = ["gptq.cc"],
    hdrs = ["gptq.h"],
    deps = [
        ":input_moments",
        ":layer_weights",
        ":setting",
        "//calib/engine:feeds",
        "//calib/ptq:call_cost",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "blocks",
    srcs = ["blocks.cc"],
    hdrs = ["blocks.h"],
    deps = [
        "//models/graph",
        "//models/graph:roles",
        "//models/quant:placement",
    ],
)

cc_library(
    name = "activation_cache",
    srcs = ["activation_cache.cc"],
    hdrs = ["activation_cache.h"],
    deps = [
        ":blocks",
        ":setting",
        ":shifted_copies",
        "//calib/card:transfer",
        "//calib/feed:random",
        "//calib/ptq:call_cost",
        "//calib/sim:executor",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "soft_weights",
    srcs = ["soft_weights.cc"],
    hdrs = ["soft_weights.h"],
    deps = [
        "//calib/card:transfer",
        "//calib/qat:hardening",
        "//calib/qat:optimizer",
        "//calib/recipe:plan",
        "//calib/sim:parameters",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "soft_block",
    srcs = ["soft_block.cc"],
    hdrs = ["soft_block.h"],
    deps = [
        ":activation_cache",
        ":layer_weights",
        ":soft_weights",
        "//calib/card:transfer",
        "//calib/feed:random",
        "//calib/quantizers:methods",
        "//models/graph:roles",
        "//models/quant:placement",
        "//models/quant:precision",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "reconstruction",
    srcs = ["reconstruction.cc"],
    hdrs = ["reconstruction.h"],
    deps = [
        ":layer_weights",
        ":setting",
        ":soft_block",
        "//calib/feed:random",
        "//calib/ptq:output_error",
        "//calib/report:progress",
        "//models/quant:precision",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "refine_test",
    size = "small",
    srcs = ["refine_test.cc"],
    deps = [
        ":activation_cache",
        ":gptq",
        ":input_moments",
        ":scale_search",
        ":shifted_copies",
        "//calib/pipeline:calibration",
        "//calib/sim/ops:sums",
        "//sdk/base:testing",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "shifted_copies",
    srcs = ["shifted_copies.cc"],
    hdrs = ["shifted_copies.h"],
    deps = [
        "//calib/data:image_input",
        "//calib/feed:augmentation",
        "//calib/sim:tensors",
        "//models/graph",
        "@host//:libtorch",
    ],
)
