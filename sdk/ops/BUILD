load("//sdk:device_library.bzl", "device_library")
load("//third_party:device_code.bzl", "FOR_SIZE")

package(default_visibility = ["//:sdk_layer"])

# TARE_OPERATORS(X) calls X with each member of the schema's union, so that nothing else lists them.
genrule(
    name = "generate_list",
    srcs = ["//sdk/format:model.fbs"],
    outs = ["list_generated.h"],
    cmd = r"""
printf '#pragma once\n#define TARE_OPERATORS(X)%s\n' \
  "$$(sed -n '/^union Op {/,/^}/s/^  \([A-Za-z0-9]*\),$$/ X(\1)/p' $< | tr -d '\n')" >$@""",
    visibility = ["//visibility:private"],
)

device_library(
    name = "ops",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]) + ["list_generated.h"],
    copts = FOR_SIZE,
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:attention",
        "//sdk/arith:function",
        "//sdk/arith:integer",
        "//sdk/arith:limits",
        "//sdk/arith:requantize",
        "//sdk/arith:sampling",
        "//sdk/arith:window",
        "//sdk/base:errors",
    ],
)
