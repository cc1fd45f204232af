"""Apps with a WORKSPACE."""

import json

from artifacts import SCRATCH, installed_tool
from workspace import (
    EXAMPLE,
    REUSE_THE_CACHE,
    WorkspaceTest,
    dependencies,
    fetch_archive,
    fetch_git,
)

CROSS_TOOLCHAINS = 'register_toolchains("@tare//tools/cross:all")\n'
CONTRARY_OPTIONS = [
    "--copt=-O0",
    "--copt=-ffast-math",
    "--copt=-ffp-contract=fast",
    "--copt=-fvisibility=default",
    "--cxxopt=-fno-exceptions",
]
RULES = """
load("@tare//:defs.bzl", "tare_cc_library", "tare_model", "tare_runtime", "tare_validate_test")
"""

MISTAKES = {
    'tare_model(name = "x", model = "m.onnx", data = [])': "it names no file",
    'tare_model(name = "x", model = "//data", data = ["d.npz"])': "it has 0 .onnx files",
    'tare_validate_test(name = "x", model = "m.tare", data = [])': "it names no file",
    'tare_validate_test(name = "x", model = "m.tare", min_top1 = 0.9)': "add `data`",
    'tare_validate_test(name = "x", model = "m.tare", min_top1 = 91)': "a number from 0 to 1",
    'tare_cc_library(name = "x", model = "m.onnx")': "expected .tare",
    'tare_runtime(name = "x")': "it selects no kernel",
}


def actions(workspace, expression, *flags):
    text = workspace.bazel("aquery", "--output=jsonproto", expression, *flags).stdout
    return [action["arguments"] for action in json.loads(text)["actions"]]


def last(words, prefix):
    return [word for word in words if word.startswith(prefix)][-1]


class ArchiveTest(WorkspaceTest):
    def test_the_runtime_builds_from_the_archive_alone(self):
        app = self.new_workspace()
        app.use_workspace_file(fetch_archive() + dependencies())
        # Any download would fail, and any installation would leave a cache.
        unused = SCRATCH / "unused"
        cut_off = {"TARE_DEBIAN_MIRROR": unused.as_uri(), "TARE_CACHE": str(unused)}
        app.write("downloads.cfg", "block *\n")
        app.options.append("--experimental_downloader_config=downloads.cfg")
        app.bazel("test", *REUSE_THE_CACHE, "--repository_cache=", "//app:self_test", env=cut_off)
        self.assert_fetched_only_the_runtime(app)
        self.assertFalse(unused.exists())

        # The app's own options come first, so they lose.
        device_code = r"external/(tare|xnnpack|cpuinfo|pthreadpool)/.*\.cc?"
        runtime = f'inputs("{device_code}", mnemonic(CppCompile, deps(@tare//sdk/runtime)))'
        compiles = actions(app, runtime, *CONTRARY_OPTIONS)
        self.assertGreater(len(compiles), 100)
        for words in compiles:
            self.assertNotEqual(last(words, "-O"), "-O0", words)
            self.assertEqual(last(words, "-ffp-contract"), "-ffp-contract=off", words)
            self.assertEqual(last(words, "-fvisibility="), "-fvisibility=hidden", words)
            self.assertGreater(words.index("-fno-fast-math"), words.index("-ffast-math"))
            if any(word.endswith("sdk/runtime/tare.cc") for word in words):
                self.assertGreater(words.index("-fexceptions"), words.index("-fno-exceptions"))

    def test_a_repository_of_the_same_name_is_noticed_and_can_be_kept(self):
        app = self.new_workspace()
        own = 'new_local_repository(name = "cpuinfo", path = "data", build_file_content = "")\n'
        app.use_workspace_file(own + fetch_archive() + dependencies())
        remedy = 'repo_mapping = {"@cpuinfo": "@tare_cpuinfo"}'
        self.assertIn(remedy, app.bazel("build", "--nobuild", "//app:all", status=1).stderr)

        app.write("WORKSPACE", own + fetch_archive(remedy) + dependencies())
        app.bazel("build", "--nobuild", "//app:all")
        self.assertIn("tare_cpuinfo", app.fetched())


class GitTest(WorkspaceTest):
    def test_from_a_float_model_to_a_tested_program_for_x86_and_arm(self):
        app = self.new_workspace()
        app.use_workspace_file(fetch_git() + dependencies() + CROSS_TOOLCHAINS)
        app.options += REUSE_THE_CACHE
        app.bazel("test", "//app:self_test")
        self.assert_fetched_only_the_runtime(app)

        app.options.append(f"--repo_env=TARE_TOOL={installed_tool()}")
        app.bazel("test", f"{EXAMPLE}:all")
        on_x86 = self.classify(app)

        for rule, message in MISTAKES.items():
            with self.subTest(rule):
                app.write("mistake/BUILD", RULES + rule)
                done = app.bazel("build", "--nobuild", "//mistake:x", status=1)
                self.assertIn(message, done.stderr)

        calibration = f"mnemonic(TareCalibrate, deps({EXAMPLE}:classify))"
        [command] = actions(app, calibration)
        self.assertRegex(command[command.index("-o") + 1], r"^bazel-out/[^/]*-exec")

        for architecture in ("aarch64", "armv7"):
            app.options.append(f"--platforms=@tare//tools/cross:{architecture}")
            emulate = "--run_under=@tare//tools/cross:emulate"
            app.bazel("test", emulate, f"{EXAMPLE}:all", "//app:all")
            self.assertEqual(self.classify(app, architecture), on_x86)
            self.assertEqual(actions(app, calibration), [command])
