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
        "centered_updates.cc",
        "centered_updates.h",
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
        "pace.cc",
        "quality_loss.cc",
        "quality_loss.h",
        "read_ahead.cc",
        "read_ahead.h",
        "setup.cc",
        "setup.h",
        "step_sizes.cc",
        "timetable.cc",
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
        "pace.h",
        "step_sizes.h",
        "supervision.h",
        "timetable.h",
        "trainer.h",
    ],
    copts = ["-O1"],
    implementation_deps = [
        ":schema",
        "//calib/base",
        "//calib/ptq",
        "//calib/ptq:channel_moments",
        "//calib/scheme:recipe",
        "//calib/sim",
        "//calib/sim:arithmetic",
        "//calib/sim/gpu",
        "//calib/verify",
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
        "step_sizes_test.cc",
        "timetable_test.cc",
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
