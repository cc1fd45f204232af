"""Drives the `./tare` command line, and reports what every benchmark measures with it.

Set TARE_TOOL to measure the program at that path instead.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Argument = str | int | float | Path

ROOT = Path(__file__).resolve().parent.parent
TOOL = os.environ.get("TARE_TOOL") or str(ROOT / "tare")

# A child's peak starts at its parent's, so the parent must be a small, new process.
_PRINT_PEAK_KIB = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class ToolError(SystemExit):
    """Unless it is caught, this ends the benchmark with Tare's message."""

    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        super().__init__(f"{shlex.join(done.args)} exited with {done.returncode}:\n{done.stderr}")


def attempt(*arguments: Argument, under: tuple[str, ...] = ()) -> subprocess.CompletedProcess[str]:
    command = [*under, TOOL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def tare(*arguments: Argument, under: tuple[str, ...] = ()) -> str:
    """Returns what the command printed."""
    done = attempt(*arguments, under=under)
    if done.returncode != 0:
        raise ToolError(done)
    return done.stdout


def build() -> None:
    """Builds the tool now, in plain view, so that no measurement includes Bazel."""
    if shutil.which(TOOL) is None:
        sys.exit(f"{TOOL} is not a program; set TARE_TOOL to the path of a tare, or unset it")
    if subprocess.call([TOOL, "--help"], stdout=subprocess.DEVNULL) != 0:
        sys.exit(f"could not build or start {TOOL}")


def tare_json(*arguments: Argument) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(tare(*arguments, "--json"))
    return report


def validate(model: Path, *arguments: Argument) -> tuple[bool, str]:
    """Returns whether every CPU passed, and a table's cell for the values that differ."""
    done = attempt("validate", model, *arguments, "--json")
    if done.returncode not in (0, 1) or not done.stdout:
        raise ToolError(done)
    report = json.loads(done.stdout)
    targets = report["targets"]
    mismatches = sum(target.get("mismatches", 0) for target in targets)
    values = max(target.get("values", 0) for target in targets)
    cpus = f"{len(targets)} CPUs" if len(targets) > 1 else targets[0]["name"]
    cell = f"{mismatches} of {values:,} on {cpus}"
    if failed := [target["name"] for target in targets if not target["passed"]]:
        cell += f"; failed on {', '.join(failed)}"
    return report["passed"], cell


def logits(model: Path, data: Path, engine: str) -> Floats:
    """Runs a model that has one output."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "logits.npz"
        tare("run", model, "--data", data, "-o", output, "--engine", engine)
        with np.load(output) as arrays:
            (values,) = arrays.values()
    return np.asarray(values, dtype=np.float32)


def differing_logits(simulated: Floats, real: Floats) -> str:
    """Compares bits, not values."""
    count = np.count_nonzero(simulated.view(np.uint32) != real.view(np.uint32))
    return f"{count} of {real.size:,} logits differ between simulator and runtime"


def with_peak_mib(*arguments: Argument) -> tuple[str, float]:
    """Returns what the command printed, and its largest resident set."""
    meter = (sys.executable, "-S", "-c", _PRINT_PEAK_KIB)
    printed, _, kib = tare(*arguments, under=meter).rstrip().rpartition("\n")
    return printed, int(kib) / 1024


def report_peak_memory(samples: int, *calibrate_arguments: Argument) -> None:
    """Prints the largest resident set of `tare calibrate` on N and on 10 N samples."""
    few, many = (
        with_peak_mib("calibrate", *calibrate_arguments, "--samples", count)[1]
        for count in (samples, 10 * samples)
    )
    print(
        f"peak memory of calibration: {few:.0f} MiB on {samples} samples, "
        f"{many:.0f} MiB on {10 * samples} ({many / few - 1:+.1%})"
    )
