package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "explanation",
    hdrs = ["explanation.h"],
)

cc_library(
    name = "ranges",
    srcs = ["ranges.cc"],
    hdrs = ["ranges.h"],
    deps = [
        ":explanation",
        "//calib/ptq:point",
        "//calib/recipe:equalized",
        "//calib/search:trace",
        "//calib/sim:parameters",
        "//models/quant:precision",
    ],
)

cc_library(
    name = "layer_probe",
    srcs = ["layer_probe.cc"],
    hdrs = ["layer_probe.h"],
    deps = [
        ":explanation",
        "//calib/report:metrics",
        "//calib/report:progress",
        "//calib/search:trace",
        "//models/quant:placement",
        "//models/quant:precision",
        "@host//:libtorch",
    ],
)

cc_library(
    name = "suggestions",
    srcs = ["suggestions.cc"],
    hdrs = ["suggestions.h"],
    deps = [
        ":layer_probe",
        "//calib/ptq:prepared",
        "//calib/recipe:plan",
        "//calib/recipe:recipe_file",
        "//calib/report:text",
        "//models/quant:precision",
        "@host//:fmt",
    ],
)

cc_library(
    name = "explain",
    srcs = ["explain.cc"],
    hdrs = ["explain.h"],
    deps = [
        ":explanation",
        ":layer_probe",
        ":ranges",
        ":suggestions",
        "//calib/ptq:calibration_data",
        "//calib/ptq:prepared",
        "//models/graph:roles",
        "//models/quant:precision",
    ],
)

cc_library(
    name = "first_fault",
    srcs = ["first_fault.cc"],
    hdrs = ["first_fault.h"],
    deps = [
        ":explanation",
        ":layer_probe",
        "//calib/ptq:calibration_data",
        "//calib/ptq:prepared",
        "//models/quant:placement",
    ],
)
