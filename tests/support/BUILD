load("//sdk:device_library.bzl", "device_library")
load("//tools/build:unity.bzl", "unity_library")

package(
    default_testonly = True,
    default_visibility = ["//:sdk_layer"],
)

device_library(
    name = "results",
    hdrs = ["results.h"],
    deps = [
        "//sdk/base:status",
        "@googletest//:gtest_main",
    ],
)

# The schema once more, as structs that can be changed.
genrule(
    name = "generate_draft",
    srcs = ["//sdk/format:model.fbs"],
    outs = ["draft_generated.h"],
    cmd = """
sed 's/^namespace tare.schema;/namespace tare.draft;/' $< >$(@D)/draft.fbs
$(execpath @flatbuffers//:flatc) --cpp --scoped-enums --gen-object-api -o $(@D) $(@D)/draft.fbs
rm $(@D)/draft.fbs""",
    tools = ["@flatbuffers//:flatc"],
    visibility = ["//visibility:private"],
)

device_library(
    name = "draft",
    srcs = ["draft.cc"],
    hdrs = [
        "draft.h",
        "draft_generated.h",
    ],
    copts = ["-O1"],
    local_defines = ["FLATBUFFERS_MAX_ALIGNMENT=64"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/format:checksum",
        "//sdk/format:reader",
        "@flatbuffers",
    ],
)

device_library(
    name = "fusion_case",
    srcs = ["fusion_case.cc"],
    hdrs = ["fusion_case.h"],
    copts = ["-O1"],
    deps = [
        ":draft",
        "//sdk/arith:window",
    ],
)

device_library(
    name = "device_models",
    srcs = ["device_models.cc"],
    hdrs = ["device_models.h"],
    copts = ["-O0"],
    deps = [":draft"],
)

device_library(
    name = "heap_watch",
    srcs = ["heap_watch.cc"],
    hdrs = ["heap_watch.h"],
    linkopts = ["-Wl,--wrap=" + function for function in [
        "aligned_alloc",
        "calloc",
        "free",
        "malloc",
        "posix_memalign",
        "realloc",
    ]],
    alwayslink = True,
)

cc_binary(
    name = "write_device_models",
    srcs = ["write_device_models.cc"],
    deps = [":device_models"],
)

cc_library(
    name = "calibration",
    srcs = ["calibration.cc"],
    hdrs = ["calibration.h"],
    copts = ["-O0"],
    implementation_deps = [
        ":results",
        "//calib/ptq",
    ],
    deps = [
        "//calib/data",
        "//calib/scheme:recipe",
        "//models/graph",
    ],
)

cc_library(
    name = "float_reference",
    srcs = [
        "attention_reference.cc",
        "attention_reference.h",
        "float_reference.cc",
        "recurrent_reference.cc",
        "recurrent_reference.h",
        "reference_array.h",
        "selection_reference.cc",
        "selection_reference.h",
    ],
    hdrs = ["float_reference.h"],
    deps = ["//models/graph"],
)

cc_library(
    name = "graph_builder",
    hdrs = ["graph_builder.h"],
    deps = [
        ":float_reference",
        ":results",
        "//models/graph",
        "//models/passes",
    ],
)

cc_library(
    name = "onnx_model",
    srcs = ["onnx_model.cc"],
    hdrs = ["onnx_model.h"],
    copts = ["-O0"],
    implementation_deps = [
        "@googletest//:gtest_main",
        "@host//:onnx",
    ],
    deps = ["//models/graph"],
)

cc_library(
    name = "processes",
    hdrs = ["processes.h"],
    deps = [
        "//calib/base",
        "//sdk/base:errors",
    ],
)

cc_library(
    name = "test_files",
    srcs = ["test_files.cc"],
    hdrs = ["test_files.h"],
    copts = ["-O0"],
    implementation_deps = [
        ":results",
        "@googletest//:gtest_main",
        "@host//:png",
        "@host//:zip",
    ],
    deps = ["//calib/data"],
)

unity_library(
    name = "emulated_gpu",
    srcs = [
        "emulated_gpu.cc",
        "emulated_operators.cc",
    ],
    hdrs = ["emulated_gpu.h"],
    copts = ["-O1"],
    implementation_deps = [
        "//calib/sim/gpu",
        "//calib/sim/gpu/cuda:emulate",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    alwayslink = True,
)
