package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "method_outcome",
    hdrs = ["method_outcome.h"],
)

cc_library(
    name = "calibration",
    srcs = ["calibration.cc"],
    hdrs = ["calibration.h"],
    deps = [
        ":method_outcome",
        "//calib/engine:feeds",
        "//calib/engine:generated",
        "//calib/equalize:equalization",
        "//calib/ptq:calibration_data",
        "//calib/ptq:calibrator",
        "//calib/ptq:call_cost",
        "//calib/ptq:output_error",
        "//calib/ptq:prepared",
        "//calib/ptq:scales",
        "//calib/ptq:smoothing",
        "//calib/refine:gptq",
        "//calib/refine:layer_weights",
        "//calib/refine:reconstruction",
        "//calib/refine:scale_search",
    ],
)

cc_library(
    name = "fed_samples",
    srcs = ["fed_samples.cc"],
    hdrs = ["fed_samples.h"],
    deps = [
        "//calib/data:sampling",
        "//calib/engine:feeder",
        "//calib/engine:feeds",
        "//calib/ptq:calibration_data",
    ],
)
