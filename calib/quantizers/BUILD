load("//sdk/arith:copts.bzl", "VECTORIZE")

package(default_visibility = ["//visibility:private"])

# GridFor, which extensions.h declares.
cc_library(
    name = "grid",
    srcs = ["grid.cc"],
    visibility = ["//:calib_layer"],
    deps = ["//calib/api:extensions"],
)

cc_library(
    name = "names",
    srcs = ["names.cc"],
    hdrs = ["names.h"],
    visibility = ["//:calib_layer"],
    deps = ["//calib/api:extensions"],
)

cc_library(
    name = "gradient_rule",
    hdrs = ["gradient_rule.h"],
    visibility = ["//calib:__subpackages__"],
)

cc_library(
    name = "methods",
    srcs = ["methods.cc"],
    hdrs = ["methods.h"],
    copts = VECTORIZE,
    visibility = ["//calib:__subpackages__"],
    deps = [
        ":gradient_rule",
        "//calib/api:extensions",
        "//sdk/arith:wide_vectors",
    ],
)

# Registry, which extensions.h declares.
cc_library(
    name = "registry",
    srcs = [
        "built_in.cc",
        "registry.cc",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":methods",
        ":names",
        "//calib/api:extensions",
        "//calib/observers",
        "//calib/recipe:spelling",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_test(
    name = "quantizers_test",
    size = "small",
    srcs = [
        "grid_test.cc",
        "methods_test.cc",
        "registry_test.cc",
    ],
    deps = [
        ":grid",
        ":names",
        ":registry",
        "//calib/api:extensions",
        "//sdk/base:errors",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "oscillation_rule",
    hdrs = [
        "oscillation_rule.h",
    ],
    visibility = ["//calib/cuda:__pkg__"],
    deps = [
        "//sdk/arith:affine",
    ],
)
