package(default_visibility = ["//visibility:private"])

genrule(
    name = "generate_schema",
    srcs = ["checkpoint.fbs"],
    outs = ["checkpoint_generated.h"],
    cmd = "$(execpath @flatbuffers//:flatc) --cpp --scoped-enums -o $(@D) $<",
    tools = ["@flatbuffers//:flatc"],
)

cc_library(
    name = "schema",
    hdrs = ["checkpoint_generated.h"],
    deps = ["@flatbuffers"],
)

cc_library(
    name = "envelope",
    srcs = ["envelope.cc"],
    hdrs = ["envelope.h"],
    deps = [
        "//calib/data:output_file",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:zlib",
    ],
)

cc_library(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    hdrs = ["checkpoint.h"],
    implementation_deps = [
        ":envelope",
        ":schema",
        "//calib/data:output_file",
        "//sdk/format:mapped_file",
        "@host//:fmt",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:errors",
        "@host//:libtorch",
    ],
)

cc_test(
    name = "checkpoint_test",
    size = "small",
    srcs = ["checkpoint_test.cc"],
    data = ["testdata/version1.ckpt"],
    deps = [
        ":checkpoint",
        ":envelope",
        ":schema",
        "//calib/data:test_files",
        "//sdk/base:testing",
    ],
)
