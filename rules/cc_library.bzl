"""Embeds a model in a C++ library."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":runtime.bzl", "tare_runtime")
load(":toolchain.bzl", "TOOL_CONFIGURATION")

def _embed_impl(ctx):
    outputs = [ctx.outputs.header, ctx.outputs.source]
    ctx.actions.run(
        executable = ctx.executable._embed,
        arguments = [ctx.actions.args().add_all([ctx.file.model, ctx.attr.namespace] + outputs)],
        inputs = [ctx.file.model],
        outputs = outputs,
        mnemonic = "TareEmbed",
        progress_message = "Embedding %{input}",
    )

_embed = rule(
    implementation = _embed_impl,
    attrs = {
        "header": attr.output(),
        "model": attr.label(allow_single_file = [".tare"], mandatory = True),
        "namespace": attr.string(),
        "source": attr.output(),
        # Not the tare tool, so an app that has a .tare file needs no LibTorch.
        "_embed": attr.label(cfg = TOOL_CONFIGURATION, default = "//rules/embed", executable = True),
    },
)

def tare_cc_library(name, model, namespace = None, runtime = None, **kwargs):
    """A cc_library that holds a model, and whose NAME.h describes its inputs and outputs.

    Args:
      name: The library's name.
      model: A tare_model, or a .tare file.
      namespace: Of what the header declares. The default is `name`.
      runtime: What it links, such as @tare//sdk/runtime:static_library. The default is a runtime
        with only this model's kernels.
      **kwargs: For the cc_library, such as `visibility`.
    """
    _embed(
        name = name + ".embed",
        testonly = kwargs.get("testonly"),
        header = name + ".h",
        model = model,
        namespace = namespace or name,
        source = name + ".tare.cc",
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    if runtime:
        deps = [runtime]
    else:
        deps = [name + ".runtime", Label("//sdk/runtime:without_kernels")]
        tare_runtime(
            name = name + ".runtime",
            testonly = kwargs.get("testonly"),
            models = [model],
            tags = ["manual"],
            visibility = ["//visibility:private"],
        )
    cc_library(
        name = name,
        srcs = [name + ".tare.cc"],
        hdrs = [name + ".h"],
        copts = ["-std=c++17"] + kwargs.pop("copts", []),
        # As a shared library, which a cc_test would make, it would hold a second copy of the runtime.
        linkstatic = True,
        deps = deps,
        **kwargs
    )
