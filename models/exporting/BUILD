package(default_visibility = ["//:models_layer"])

# What the exporters of all formats share.
cc_library(
    name = "exporting",
    srcs = [
        "activation.cc",
        "lower.cc",
        "pin.cc",
    ],
    hdrs = [
        "activation.h",
        "exported.h",
        "lower.h",
        "names.h",
        "pin.h",
    ],
    deps = [
        "//models/graph",
        "//models/importing",
        "//models/quant:constants",
        "//models/quant:precision",
        "//sdk/arith:limits",
        "//sdk/base:errors",
    ],
)
