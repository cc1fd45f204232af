"""Drives the `./tare` command line, and reports what every benchmark measures with it."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Argument = str | int | float | Path

LAUNCHER = Path(__file__).resolve().parent.parent / "tare"

# A child's peak starts at its parent's, so the parent must be a small, new process.
_PRINT_PEAK_KIB = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def tare(*arguments: Argument, under: tuple[str, ...] = ()) -> str:
    """Returns what the command printed. A failure ends the benchmark with Tare's message."""
    command = [str(part) for part in (LAUNCHER, *arguments)]
    done = subprocess.run([*under, *command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def build() -> None:
    """Builds the tool now, in plain view, so that no measurement includes Bazel."""
    if subprocess.call([LAUNCHER, "--help"], stdout=subprocess.DEVNULL) != 0:
        sys.exit("could not build the tool")


def tare_json(*arguments: Argument) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(tare(*arguments, "--json"))
    return report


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


def report_peak_memory(samples: int, *calibrate_arguments: Argument) -> None:
    """Prints the largest resident set of `tare calibrate` on N and on 10 N samples."""
    meter = (sys.executable, "-S", "-c", _PRINT_PEAK_KIB)
    few, many = (
        int(tare("calibrate", *calibrate_arguments, "--samples", count, under=meter)) / 1024
        for count in (samples, 10 * samples)
    )
    print(
        f"peak memory of calibration: {few:.0f} MiB on {samples} samples, "
        f"{many:.0f} MiB on {10 * samples} ({many / few - 1:+.1%})"
    )
