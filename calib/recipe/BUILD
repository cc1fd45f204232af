package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "recipe",
    hdrs = ["recipe.h"],
    deps = ["//calib/api:extensions"],
)

cc_library(
    name = "spelling",
    srcs = ["spelling.cc"],
    hdrs = ["spelling.h"],
    visibility = ["//calib/quantizers:__pkg__"],
    deps = ["@host//:fmt"],
)

cc_library(
    name = "plan",
    srcs = [
        "choices.cc",
        "float_layers.cc",
        "float_layers.h",
        "float_needs.cc",
        "float_needs.h",
        "layers.cc",
        "layers.h",
        "pattern.cc",
        "place.cc",
        "points.cc",
    ],
    hdrs = [
        "choices.h",
        "pattern.h",
        "plan.h",
    ],
    deps = [
        ":equalized",
        ":recipe",
        ":smoothing_layers",
        ":spelling",
        "//models/graph",
        "//models/graph:roles",
        "//models/quant:placement",
        "//models/quant:precision",
        "//sdk/arith:limits",
        "@host//:fmt",
    ],
)

cc_library(
    name = "recipe_file",
    srcs = [
        "check.cc",
        "check.h",
        "keys.cc",
        "keys.h",
        "presets.cc",
        "presets.h",
        "recipe_file.cc",
        "table_reader.cc",
        "table_reader.h",
        "to_toml.cc",
        "toml.h",
    ],
    hdrs = ["recipe_file.h"],
    deps = [
        ":plan",
        ":recipe",
        ":spelling",
        "//calib/quantizers:names",
        "//calib/quantizers:registry",
        "//models/load:file_kind",
        "//models/quant:precision",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:toml",
    ],
)

cc_test(
    name = "plan_test",
    size = "small",
    srcs = ["plan_test.cc"],
    deps = [
        ":plan",
        "//models/passes:reference",
        "//models/quant:placement",
        "//models/quant:precision",
        "//sdk/base:testing",
        "@host//:fmt",
    ],
)

cc_test(
    name = "recipe_file_test",
    size = "small",
    srcs = ["recipe_file_test.cc"],
    data = ["testdata/version_1.toml"],
    deps = [
        ":plan",
        ":recipe_file",
        "//calib/quantizers:names",
        "//models/quant:precision",
        "//sdk/base:testing",
        "@host//:fmt",
    ],
)

cc_library(
    name = "smoothing_layers",
    srcs = ["smoothing_layers.cc"],
    hdrs = ["smoothing_layers.h"],
    deps = ["//models/graph"],
)

cc_library(
    name = "equalized",
    hdrs = ["equalized.h"],
    deps = [
        ":smoothing_layers",
        "//models/graph",
    ],
)
