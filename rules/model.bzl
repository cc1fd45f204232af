"""Calibrates or trains as a build step."""

load(":data.bzl", "stage_data")
load(":toolchain.bzl", "TOOLCHAINS", "TOOL_CONFIGURATION", "find_tool")

def _float_model(files):
    models = files if len(files) == 1 else [file for file in files if file.extension == "onnx"]
    if len(models) != 1:
        fail("it has {} .onnx files; name one, or a filegroup of one and its external data".format(len(models)), attr = "model")
    return models[0]

def _quantize_impl(ctx):
    tool = find_tool(ctx)
    data = stage_data(ctx) if ctx.attr.has_data else None
    output = ctx.actions.declare_file("{}/{}".format(ctx.label.name, ctx.attr.file_name))

    arguments = ctx.actions.args()
    arguments.add_all(["train" if ctx.attr.train else "calibrate", _float_model(ctx.files.model)])
    arguments.add("-o", output)
    if data:
        arguments.add("--data", data.path)
    if ctx.file.recipe_file or ctx.attr.preset:
        arguments.add("--recipe", ctx.file.recipe_file or ctx.attr.preset)
    arguments.add_all(ctx.attr.flags)
    ctx.actions.run(
        executable = tool.program,
        arguments = [arguments],
        inputs = ctx.files.model + ctx.files.recipe_file + (data.files if data else []),
        outputs = [output],
        tools = tool.libraries,
        mnemonic = "TareTrain" if ctx.attr.train else "TareCalibrate",
        progress_message = "{} {}".format("Training" if ctx.attr.train else "Calibrating", output.basename),
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([output]))]

_quantize = rule(
    implementation = _quantize_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "file_name": attr.string(),
        "flags": attr.string_list(),
        "has_data": attr.bool(),
        "model": attr.label(allow_files = True, mandatory = True),
        "preset": attr.string(),
        "recipe_file": attr.label(allow_single_file = True),
        "train": attr.bool(),
    },
    toolchains = TOOLCHAINS,
)

def _tare_model_impl(ctx):
    ctx.actions.symlink(output = ctx.outputs.out, target_file = ctx.file.quantized)
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out]))]

_tare_model = rule(
    implementation = _tare_model_impl,
    attrs = {
        "out": attr.output(),
        # So it is made once, and every platform ships the very bytes that were validated.
        "quantized": attr.label(allow_single_file = True, cfg = TOOL_CONFIGURATION),
    },
)

def _is_preset(recipe):
    return type(recipe) == "string" and not any([mark in recipe for mark in ".:/@".elems()])

def tare_model(name, model, data = None, recipe = None, train = False, flags = [], **kwargs):
    """Makes NAME.tare from a float model.

    Args:
      name: The target's name.
      model: A TFLite or ONNX file, or a filegroup of an ONNX file and its external data.
      data: One file of samples, or the files of a folder. A dynamic recipe needs none.
      recipe: A preset's name, or the label of a TOML file.
      train: Fine-tunes the model after calibrating it.
      flags: More flags for `tare calibrate` or `tare train`.
      **kwargs: Attributes that all rules have, such as `visibility` and `tags`.
    """
    _quantize(
        name = name + ".quantize",
        testonly = kwargs.get("testonly"),
        data = data,
        exec_properties = kwargs.get("exec_properties"),
        file_name = name.rpartition("/")[2] + ".tare",
        flags = flags,
        has_data = data != None,
        model = model,
        preset = recipe if _is_preset(recipe) else None,
        recipe_file = None if _is_preset(recipe) else recipe,
        # A wildcard would make it again, for the target platform.
        tags = depset(kwargs.get("tags", []) + ["manual"]).to_list(),
        train = train,
        visibility = ["//visibility:private"],
    )
    _tare_model(name = name, out = name + ".tare", quantized = name + ".quantize", **kwargs)
