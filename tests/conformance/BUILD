cc_library(
    name = "table",
    testonly = True,
    srcs = [
        "random_graph.cc",
        "table.cc",
    ],
    hdrs = [
        "random_graph.h",
        "table.h",
    ],
    deps = [
        "//calib/data:dataset",
        "//calib/ptq:calibrator",
        "//calib/ptq:scales",
        "//models/graph",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "conformance_test",
    srcs = ["conformance_test.cc"],
    deps = [
        ":table",
        "//calib/engine",
        "//calib/engine:feeds",
        "//calib/ptq:calibrator",
        "//models/passes:reference",
        "//models/serialize",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "random_graphs_test",
    size = "large",
    srcs = ["random_graphs_test.cc"],
    data = ["//tools/cross:kit"],
    env = {"TARE_KIT": "tools/cross/kit"},
    deps = [
        ":table",
        "//calib/engine:self_test",
        "//calib/ptq:calibrator",
        "//calib/validate:validator",
        "//models/serialize",
        "//sdk/base:testing",
    ],
)
