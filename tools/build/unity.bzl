"""Targets whose source files are compiled, and linted, as one unit.

Most of a host file's compile time goes to the headers of LibTorch, ONNX and the graph. A unit reads
them once. In return, names in its files' anonymous namespaces must differ.
"""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# GCC takes an included source file for a header, whose private types must not be members.
_COPTS = ["-Wno-subobject-linkage"]

def _unit_impl(ctx):
    lines = ['#include "{}"  // NOLINT(bugprone-suspicious-include)\n'.format(file.short_path) for file in ctx.files.srcs]
    ctx.actions.write(ctx.outputs.out, "".join(lines))

_unit = rule(
    implementation = _unit_impl,
    attrs = {
        "out": attr.output(mandatory = True),
        "srcs": attr.label_list(allow_files = [".cc"]),
    },
)

def _merge(name, srcs, testonly):
    """Returns the `srcs` of a target, and the library that lets it include its files."""
    sources = [file for file in srcs if file.endswith(".cc")]
    _unit(name = name + "_unit", srcs = sources, out = name + ".unit.cc", testonly = testonly, visibility = ["//visibility:private"])
    cc_library(name = name + "_sources", textual_hdrs = sources, testonly = testonly, visibility = ["//visibility:private"])
    return [name + ".unit.cc"] + [file for file in srcs if file not in sources], [name + "_sources"]

def unity_library(name, srcs, copts = [], implementation_deps = [], testonly = None, **kwargs):
    """A cc_library of one unit."""
    merged, sources = _merge(name, srcs, testonly)
    cc_library(
        name = name,
        srcs = merged,
        copts = _COPTS + copts,
        implementation_deps = sources + implementation_deps,
        testonly = testonly,
        **kwargs
    )

def unity_test(name, srcs, deps, **kwargs):
    """A cc_test of one unit. Optimizing it would take longer than running it."""
    merged, sources = _merge(name, srcs, testonly = True)
    cc_test(name = name, srcs = merged, copts = _COPTS + ["-O0"], deps = sources + deps, **kwargs)
