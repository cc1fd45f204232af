"""A runtime with only some of the kernels."""

load("//sdk:device_library.bzl", "device_library")
load("//third_party:device_code.bzl", "FOR_SIZE")
load(":toolchain.bzl", "TOOL_CONFIGURATION")

def _select_kernels_impl(ctx):
    arguments = ctx.actions.args().add(ctx.outputs.source)
    arguments.add_all(ctx.files.models)
    arguments.add_all(ctx.attr.operators, format_each = "--operator=%s")
    if not ctx.files.models and not ctx.attr.operators:
        fail("it selects no kernel; give tare_runtime `models` or `operators`")
    ctx.actions.run(
        executable = ctx.executable._select_kernels,
        arguments = [arguments],
        inputs = ctx.files.models,
        outputs = [ctx.outputs.source],
        mnemonic = "TareSelectKernels",
        progress_message = "Selecting the kernels of %{label}",
    )

_select_kernels = rule(
    implementation = _select_kernels_impl,
    attrs = {
        "models": attr.label_list(allow_files = [".tare"]),
        "operators": attr.string_list(),
        "source": attr.output(),
        "_select_kernels": attr.label(cfg = TOOL_CONFIGURATION, default = "//rules/embed:select_kernels", executable = True),
    },
)

def tare_runtime(name, models = [], operators = [], **kwargs):
    """A cc_library like @tare//sdk/runtime, with only the kernels that it is asked for.

    Args:
      name: The library's name.
      models: tare_models or .tare files, whose kernels it links.
      operators: More to link: an operator in all its precisions, as "conv", or one kernel, as "conv_int8".
      **kwargs: For the cc_library, such as `visibility`.
    """
    _select_kernels(
        name = name + ".select",
        testonly = kwargs.get("testonly"),
        models = models,
        operators = operators,
        source = name + ".kernels.cc",
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    device_library(
        name = name,
        srcs = [name + ".kernels.cc"],
        copts = FOR_SIZE + kwargs.pop("copts", []),
        implementation_deps = [Label("//sdk/runtime:link_kernels")],
        deps = [Label("//sdk/runtime:without_kernels")],
        # A weak reference takes nothing out of an archive.
        alwayslink = True,
        **kwargs
    )
