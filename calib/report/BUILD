load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:report_users"])

unity_library(
    name = "explain",
    srcs = [
        "explain/explain.cc",
        "explain/first_fault.cc",
        "explain/layer_probe.cc",
        "explain/layer_probe.h",
        "explain/ranges.cc",
        "explain/ranges.h",
        "explain/suggestions.cc",
        "explain/suggestions.h",
    ],
    hdrs = [
        "explain/explain.h",
        "explain/first_fault.h",
    ],
    implementation_deps = [
        "//calib/base",
        "//calib/ptq:repair",
        "//calib/ptq:search",
        "//calib/scheme:recipe",
        "//calib/sim",
        "//models/graph",
        "//models/quant",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    deps = [
        "//calib/base:interface",
        "//calib/data",
        "//calib/model",
        "//calib/verify",
    ],
)

# The JSON library is slow to optimize, and runs once.
unity_library(
    name = "report",
    srcs = [
        "json.cc",
        "page/chart.cc",
        "page/chart.h",
        "page/markup.cc",
        "page/markup.h",
        "page/page.cc",
        "page/plots.cc",
        "page/plots.h",
        "page/style.h",
        "warnings.cc",
    ],
    hdrs = [
        "json.h",
        "page/page.h",
        "warnings.h",
    ],
    copts = ["-O0"],
    implementation_deps = [
        "//calib/base",
        "//calib/scheme:recipe",
        "//models/quant",
        "@host//:fmt",
    ],
    deps = [
        "//calib/base:interface",
        "@host//:json",
    ],
)
