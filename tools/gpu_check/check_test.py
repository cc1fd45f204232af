"""Packs this build, and runs the check on the CPU. Only PyTorch's Python side is a stand-in."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pack
from report import BadSetupError

SCRATCH = Path(os.environ["TEST_TMPDIR"])
SAMPLES = {"train": 1024, "t10k": 200}
GLIBC = {"libc", "libdl", "libm", "libpthread", "librt", "libutil"}

# No step can be this fast, so the target is always missed.
IN_PYTORCH = """
import json, sys
times = {"forward": 2.0, "backward": 4.0}
scales = {"fixed": times, "learned": times}
steps = [dict.fromkeys(("float", "qat", "folded qat"), 1e-6)]
print(json.dumps(steps if sys.argv[2] == "step" else {"tensor": scales, "rows": scales}))
"""

# Runs the real tool, then a fault that may change `answer` or the file `output`.
FAULTY_TARE = """#!{python}
import json, os, pathlib, subprocess, sys, zipfile
words = sys.argv[1:]
if {only_with!r} not in words:
    os.execv(sys.argv[0] + ".real", sys.argv)
answer = json.loads(subprocess.check_output([sys.argv[0] + ".real", *words]))
output = pathlib.Path(words[words.index("-o") + 1])
{fault}
print(json.dumps(answer))
"""

# A different fault for each of the three runs.
THREE_FAULTS = """
first = output.with_name("first")
if "sim" in words and not first.exists():
    first.touch()
    with zipfile.ZipFile(output) as archive:
        values = bytearray(archive.read("logits.npy"))
    values[-4] ^= 1
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("logits.npy", values)
if "distill" in words:
    answer["best_epoch"] = 0
if "cross-entropy" in words:
    answer["quantized"]["top1"] = 0.5
"""

packed = SCRATCH / "a packed folder"


def setUpModule():
    pack.pack(packed, SAMPLES)


class PackTest(unittest.TestCase):
    def test_only_glibc_and_pytorch_come_from_outside(self):
        for program in (packed / "bin").iterdir():
            listing = subprocess.check_output(["ldd", program], text=True)
            outside = {
                line.split()[0].partition(".")[0]
                for line in listing.splitlines()
                if "=>" in line and str(packed) not in line
            }
            pytorch = {"libc10", "libgomp", "libtorch_cpu", "libtorch_cuda"}
            self.assertLessEqual(outside, GLIBC | pytorch)

    def test_nothing_searches_this_machines_folders(self):
        for file in [*(packed / "bin").iterdir(), *(packed / "lib").iterdir()]:
            search = subprocess.check_output(["patchelf", "--print-rpath", file], text=True)
            self.assertRegex(search, r"\A(\$ORIGIN[^:]*:?)*\n\Z", file)

    def test_the_data_is_the_start_of_the_data_set(self):
        name = "t10k-images-idx3-ubyte.gz"
        whole, part = (
            gzip.decompress((at / name).read_bytes()) for at in (pack.DATA, packed / "data")
        )
        self.assertEqual(part, whole[:4] + bytes([0, 0, 0, 200]) + whole[8 : 16 + 200 * 28 * 28])

    def test_a_folder_in_use_is_refused(self):
        with self.assertRaisesRegex(BadSetupError, "is in the way"):
            pack.pack(packed, SAMPLES)

    def test_a_program_without_cudas_libtorch_is_refused(self):
        with self.assertRaisesRegex(BadSetupError, "TARE_LIBTORCH=cuda"):
            pack.require_cuda_build(Path(sys.executable))


class CheckTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.folder = shutil.copytree(packed, self.home / "a copy")
        (self.folder / "in_pytorch.py").write_text(IN_PYTORCH)
        self.torch = self.home / "site/torch"
        self.torch.mkdir(parents=True)
        (self.torch / "__init__.py").touch()
        (self.torch / "lib").symlink_to(pack.locate_libraries(pack.TARE)["libc10.so"].parent)
        self.version = (packed / "libtorch_version").read_text() + ".0"
        self.set_pytorch(self.version, "13.0")

    def set_pytorch(self, version, cuda):
        (self.torch / "version.py").write_text(f"__version__ = {version!r}\ncuda = {cuda!r}\n")

    def wrap(self, program, script):
        path = self.folder / "bin" / program
        path.rename(f"{path}.real")
        path.write_text(script)
        path.chmod(0o755)

    def plant(self, fault, only_with="-o"):
        script = FAULTY_TARE.format(python=sys.executable, fault=fault, only_with=only_with)
        self.wrap("tare", script)

    def check(self, status, *flags, device="cpu"):
        # The other stages make their models in PyTorch.
        quick = ["--stages", "operators", "kernels", "demo", "--epochs", "1", "--batch-sizes", "32"]
        quick += ["--device", device]
        done = subprocess.run(
            [sys.executable, self.folder / "check.py", *quick, *flags, "--", "--threads", "1"],
            cwd=self.home,
            env={"PYTHONPATH": str(self.torch.parent), "CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def test_right_results_pass_even_if_slow(self):
        self.plant("print('warning: a slower method', file=sys.stderr)")
        table = self.check(0).stdout
        self.assertEqual(table.count("**warning: a slower method**"), 1)
        self.assertRegex(table, r"All \d\d+ tests of operators give")
        self.assertIn("| histogram | exact |", table)
        shares = re.findall(r"\| (\d+)%(.*) \|", table)
        self.assertEqual(len(shares), table.count("| exact |"))
        for share, mark in shares:
            if share != "80":
                self.assertEqual(mark, ", misses the target" if int(share) < 80 else "")
        self.assertRegex(table, r"\| weights backward \| [\d.]+ \| 4.0000 \| 4.0000 \|")
        self.assertRegex(table, r"\| calibrate \| int8 \| top-1 .* \| 0 of 2,000 \|")
        self.assertRegex(table, r"\| train, distill, batch 32 \| W4A4 .* \| 0 of 2,000 \|")
        self.assertRegex(table, r"\| cross-entropy \| 32 .*, misses the target \|")
        self.assertRegex(table, r"\| distill \| 32 .*\d \|\n")

    def test_a_stage_that_hangs_is_ended_and_the_next_one_runs(self):
        self.wrap("operator_check", "#!/bin/sh\necho so far\nexec sleep 600\n")
        self.wrap("kernel_check", "#!/bin/sh\nexit 3\n")
        errors = self.check(1, "--stages", "operators", "kernels", "--time-limit", "2").stderr
        self.assertRegex(errors, "FAILED: operators: .* at the stage's limit of 2 s; .*\nso far")
        self.assertIn("FAILED: kernels: kernel_check exited with 3", errors)

    def test_a_resumed_run_must_give_the_same_file(self):
        resume = ("--stages", "resume", "--epochs", "3")
        self.assertIn("has the bytes of an unbroken run", self.check(0, *resume).stdout)
        # The signal must reach the real tool, so only the last run goes through the fault.
        self.plant("output.write_bytes(output.read_bytes() + b'!')", only_with="--resume")
        self.assertIn("the resumed run wrote another file", self.check(1, *resume).stderr)

    def test_each_wrong_result_fails(self):
        self.plant(THREE_FAULTS)
        for program in ("kernel_check", "operator_check"):
            self.wrap(program, "#!/bin/sh\nexit 1\n")
        errors = self.check(1).stderr
        self.assertIn("FAILED: kernels: kernel_check exited with 1", errors)
        self.assertIn("FAILED: operators: operator_check exited with 1", errors)
        self.assertIn("calibrate: the simulator differs from the runtime in 1 of 2000", errors)
        self.assertIn("distill, batch 32: training did not lower the held-out loss", errors)
        self.assertIn("cross-entropy, batch 32: the model has collapsed, to top-1 50.00%", errors)

    def test_a_users_model_needs_no_labels_but_must_run_where_asked(self):
        shutil.copy(packed / "model.onnx", self.home / "mine.onnx")
        shutil.copy(packed / "data/t10k-images-idx3-ubyte.gz", self.home)
        self.plant("if words[0] == 'train': answer['device'] = 'cuda'")
        own = ("--model", "mine.onnx", "--data", "t10k-images-idx3-ubyte.gz")
        done = self.check(1, *own, "--stages", "operators")
        self.assertRegex(done.stdout, r"\| calibrate \| int8 \| cosine (0.99|1.00)")
        self.assertIn("FAILED: mine.onnx: train, distill, batch 32. It took", done.stdout)
        self.assertIn("tare train ran on cuda, not cpu", done.stderr)

    def test_bad_input_stops_it_at_once(self):
        done = self.check(2, "--model", "absent.onnx", "--data", self.folder / "data")
        self.assertRegex(done.stderr, r"exited with 2:\n.*absent.onnx")
        self.assertEqual(done.stdout, "")

    def test_without_a_gpu_it_says_why(self):
        self.assertRegex(
            self.check(2, device="cuda").stderr,
            "(?s)cannot start: .+--device cuda: .+; see `tare doctor`",
        )

    def test_another_pytorch_or_none_is_refused(self):
        self.set_pytorch("2.10.0", "13.0")
        self.assertIn("is PyTorch 2.10.0, for CUDA 13.0; install", self.check(2).stderr)
        self.set_pytorch(self.version, None)
        self.assertIn("without CUDA; install", self.check(2).stderr)
        shutil.rmtree(self.torch)
        self.assertIn("has no PyTorch; install", self.check(2).stderr)


if __name__ == "__main__":
    unittest.main()
