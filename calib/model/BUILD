load("//tools/build:unity.bzl", "unity_library")

package(default_visibility = ["//:model_users"])

unity_library(
    name = "model",
    srcs = [
        "batch_part.cc",
        "hardening.cc",
        "load_quantized.cc",
        "load_quantized.h",
        "observation.cc",
        "optimizer.cc",
        "prepared.cc",
        "scales.cc",
        "tensor_quantizer.cc",
    ],
    hdrs = [
        "batch_part.h",
        "hardening.h",
        "observation.h",
        "optimizer.h",
        "prepared.h",
        "scales.h",
        "state.h",
        "tensor_quantizer.h",
    ],
    copts = ["-fopenmp"],
    implementation_deps = [
        "//calib/data",
        "//calib/scheme:methods",
        "//models/quant",
        "//models/serialize",
        "//sdk/format:checksum",
        "@host//:fmt",
    ],
    deps = [
        "//calib/base:interface",
        "//calib/scheme:recipe",
        "//calib/sim",
        "//calib/sim:arithmetic",
        "//calib/sim/gpu",
        "//models/graph",
        "//sdk/arith:affine",
        "@host//:libtorch",
    ],
)
