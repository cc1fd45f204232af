"""Runs clang-tidy on each C and C++ file, with the flags that compile it.

A header is checked through the files that include it, and so are the files of a unity target.
 Run this with tools/lint.
"""

# Clang reads the standard library of the GCC that builds Tare.
_COMMAND = """
set -eu
tidy=$1 report=$2
shift 2
gcc_folder=$(dirname "$(gcc -print-libgcc-file-name)")
"$tidy" --quiet "$@" --sysroot=/ --gcc-install-dir="$gcc_folder" >"$report" 2>&1 || {
  grep -v ' generated\\.$' "$report" >&2
  exit 1
}
"""

def _compilation_context(target, rule):
    contexts = [dep[CcInfo].compilation_context for dep in getattr(rule.attr, "implementation_deps", [])]
    return cc_common.merge_compilation_contexts(
        compilation_contexts = [target[CcInfo].compilation_context] + contexts,
    )

def _compiler_flags(ctx, context, source):
    cpp = ctx.fragments.cpp
    flags = ctx.actions.args()
    flags.add_all(cpp.copts + (cpp.conlyopts if source.extension == "c" else cpp.cxxopts))
    flags.add_all(ctx.rule.attr.copts)
    flags.add_all(context.defines, format_each = "-D%s")
    for define in ctx.rule.attr.local_defines:
        # As the C++ rules do: expand paths, then take the shell's quoting off.
        flags.add("-D" + ctx.expand_location(define, ctx.rule.attr.data).replace('\\"', '"'))
    flags.add_all(context.includes, before_each = "-I")
    flags.add_all(context.quote_includes, before_each = "-iquote")
    flags.add_all(context.system_includes, before_each = "-isystem")

    # Compiler warnings are GCC's job.
    flags.add("-w")
    return flags

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind not in ["cc_binary", "cc_library", "cc_test"]:
        return []
    if not ctx.attr.clang_tidy:
        fail("no clang-tidy was named; run: tools/lint clang-tidy TARGET...")

    context = _compilation_context(target, ctx.rule)
    reports = []
    for source in ctx.rule.files.srcs:
        is_ours = source.is_source or source.basename.endswith(".unit.cc")
        if not is_ours or source.extension not in ["c", "cc"]:
            continue
        report = ctx.actions.declare_file("_tidy/{}/{}.txt".format(target.label.name, source.short_path))
        arguments = ctx.actions.args()
        arguments.add_all([ctx.attr.clang_tidy, report, "--config-file", ctx.file._config, source, "--"])
        ctx.actions.run_shell(
            command = _COMMAND,
            arguments = [arguments, _compiler_flags(ctx, context, source)],
            inputs = depset([source, ctx.file._config], transitive = [context.headers]),
            outputs = [report],
            # A sandbox would link LibTorch's thousands of headers anew for each file.
            execution_requirements = {"no-sandbox": "1"},
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
            use_default_shell_env = True,
        )
        reports.append(report)
    return [OutputGroupInfo(tidy = reports)]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "clang_tidy": attr.string(doc = "The program. Its path changes with its version, and so do the cache keys."),
        "_config": attr.label(allow_single_file = True, default = ":clang_tidy_config"),
    },
    fragments = ["cpp"],
)
