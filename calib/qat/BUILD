load("//tools/build:unity.bzl", "unity_library", "unity_test")

package(default_visibility = ["//:qat_users"])

genrule(
    name = "generate_schema",
    srcs = ["checkpoint/checkpoint.fbs"],
    outs = ["checkpoint/checkpoint_generated.h"],
    cmd = "$(execpath @flatbuffers//:flatc) --cpp --scoped-enums -o $(RULEDIR)/checkpoint $<",
    tools = ["@flatbuffers//:flatc"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "schema",
    hdrs = ["checkpoint/checkpoint_generated.h"],
    visibility = ["//visibility:private"],
    deps = ["@flatbuffers"],
)

# The work of a step is in LibTorch and the simulator.
unity_library(
    name = "qat",
    srcs = [
        "checkpoint/checkpoint.cc",
        "checkpoint/envelope.cc",
        "checkpoint/migration.cc",
        "checkpoint/migration.h",
        "gradual_rounding.cc",
        "gradual_rounding.h",
        "losses.cc",
        "objective.cc",
        "objective.h",
        "origin.cc",
        "oscillation.cc",
        "read_ahead.cc",
        "read_ahead.h",
        "trainables.cc",
        "trainables.h",
        "trainer.cc",
        "training_batch.cc",
        "training_batch.h",
    ],
    hdrs = [
        "checkpoint/checkpoint.h",
        "checkpoint/envelope.h",
        "losses.h",
        "origin.h",
        "oscillation.h",
        "supervision.h",
        "trainer.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        ":schema",
        "//calib/base",
        "//calib/ptq",
        "//calib/scheme:recipe",
        "//calib/sim",
        "//calib/sim:arithmetic",
        "//calib/sim/gpu",
        "//models/graph",
        "//models/quant",
        "//models/serialize",
        "//sdk/format:checksum",
        "//sdk/format:mapped_file",
        "@host//:fmt",
        "@host//:zlib",
    ],
    deps = [
        "//calib/base:interface",
        "//calib/data",
        "//calib/model",
        "//sdk/base:errors",
        "//sdk/base:status",
        "@host//:libtorch",
    ],
)

unity_test(
    name = "qat_test",
    srcs = [
        "checkpoint/checkpoint_test.cc",
        "formulas_test.cc",
    ],
    data = ["checkpoint/testdata/version1.ckpt"],
    deps = [
        ":qat",
        ":schema",
        "//calib/model",
        "//calib/ptq",
        "//calib/sim:arithmetic",
        "//tests/support:results",
        "//tests/support:test_files",
        "@googletest//:gtest_main",
        "@host//:libtorch",
    ],
)
