package(default_visibility = ["//visibility:private"])

genrule(
    name = "generate_schema",
    srcs = ["tflite.fbs"],
    outs = ["tflite_generated.h"],
    cmd = "$(execpath @flatbuffers//:flatc) --cpp --scoped-enums --gen-object-api --no-warnings -o $(@D) $<",
    tools = ["@flatbuffers//:flatc"],
)

cc_library(
    name = "schema",
    hdrs = ["tflite_generated.h"],
    deps = ["@flatbuffers"],
)

cc_library(
    name = "nearest",
    hdrs = ["nearest.h"],
    deps = ["//sdk/arith:sampling"],
)

cc_library(
    name = "operators",
    srcs = [
        "constant.cc",
        "elementwise.cc",
        "indexing.cc",
        "movement.cc",
        "operators.cc",
        "pool.cc",
        "weighted.cc",
        "window.cc",
        "window.h",
    ],
    hdrs = ["operators.h"],
    visibility = [
        "//models/load:__pkg__",
        "//tests/fuzz/readers:__pkg__",
    ],
    deps = [
        ":nearest",
        ":schema",
        "//models/importing",
        "//sdk/arith:window",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "import",
    srcs = [
        "dilation.cc",
        "dilation.h",
        "import.cc",
        "model_file.cc",
        "model_file.h",
        "names.cc",
        "names.h",
        "tensor.cc",
        "tensor.h",
    ],
    hdrs = ["import.h"],
    implementation_deps = [
        ":operators",
        ":schema",
        "//models/importing",
        "//models/passes:permutation",
        "@host//:fmt",
    ],
    visibility = [
        "//models/load:__pkg__",
        "//tests/fuzz/readers:__pkg__",
    ],
    deps = [
        "//models/graph",
        "//models/importing:limits",
        "//models/importing:options",
        "//sdk/base:errors",
    ],
)

cc_library(
    name = "export",
    srcs = [
        "export.cc",
        "model_writer.cc",
        "model_writer.h",
        "versions.cc",
        "versions.h",
        "write_operator.cc",
        "write_operator.h",
        "write_table.cc",
        "write_table.h",
    ],
    hdrs = ["export.h"],
    implementation_deps = [
        ":nearest",
        ":schema",
        "//models/passes:layout",
        "//models/passes:permutation",
        "//models/quant:placement",
        "//models/quant:precision",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//models/exporting",
        "//models/graph",
    ],
)

cc_test(
    name = "import_test",
    size = "small",
    srcs = ["import_test.cc"],
    deps = [
        ":import",
        ":schema",
        "//models/passes:reference",
        "//tests/support:results",
    ],
)
