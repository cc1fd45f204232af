package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "markup",
    srcs = ["markup.cc"],
    hdrs = ["markup.h"],
    deps = [
        "@host//:fmt",
    ],
)

cc_library(
    name = "chart",
    srcs = ["chart.cc"],
    hdrs = ["chart.h"],
    deps = [
        ":markup",
        "@host//:fmt",
    ],
)

cc_library(
    name = "style",
    hdrs = ["style.h"],
)

cc_library(
    name = "plots",
    srcs = ["plots.cc"],
    hdrs = ["plots.h"],
    # The JSON library is slow to optimize, and runs once.
    copts = ["-O0"],
    deps = [
        ":chart",
        ":markup",
        "//calib/report:text",
        "@host//:fmt",
        "@host//:json",
    ],
)

cc_library(
    name = "page",
    srcs = ["page.cc"],
    hdrs = ["page.h"],
    # The JSON library is slow to optimize, and runs once.
    copts = ["-O0"],
    deps = [
        ":markup",
        ":plots",
        ":style",
        "//calib/report:text",
        "@host//:fmt",
        "@host//:json",
    ],
)
