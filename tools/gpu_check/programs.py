"""Runs the packed programs within a time limit, with the libraries of this Python's PyTorch."""

import importlib.util
import json
import os
import runpy
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from report import BadSetupError, CheckFailedError

FOLDER = Path(__file__).resolve().parent

Argument = str | int | Path


def find_pytorch() -> tuple[Path, str]:
    """Returns its folder and version, without the seconds that importing it takes."""
    wanted = (FOLDER / "libtorch_version").read_text()
    remedy = f"install PyTorch {wanted} for CUDA 13, or run this with a Python that has it"
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise BadSetupError(f"{sys.executable} has no PyTorch; {remedy}")
    folder = Path(spec.origin).parent
    facts = runpy.run_path(str(folder / "version.py"))
    version, cuda = facts["__version__"], facts["cuda"]
    # LibTorch's C++ ABI changes between versions.
    if not version.startswith(f"{wanted}.") or not str(cuda).startswith("13."):
        found = f"for CUDA {cuda}" if cuda else "without CUDA"
        raise BadSetupError(f"{folder} is PyTorch {version}, {found}; {remedy}")
    return folder, version


def environment_with(pytorch: Path) -> dict[str, str]:
    # PyTorch takes NVIDIA's wheels from anywhere on Python's path.
    nvidia = [lib for entry in sys.path for lib in sorted(Path(entry).glob("nvidia/*/lib"))]
    folders = [*map(str, (pytorch / "lib", *nvidia)), os.environ.get("LD_LIBRARY_PATH")]
    # As ./tare sets it.
    usual = {"GOMP_SPINCOUNT": "1000"}
    return usual | os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}


class Programs:
    """The programs of one stage, which share its time limit."""

    def __init__(self, pytorch: Path, device: str, tare_flags: list[str], seconds: float) -> None:
        self.device = device
        # A fall back to a slower path is no failure, but explains a time.
        self.warnings: set[str] = set()
        self._environment = environment_with(pytorch)
        if device == "cpu":
            self._environment["TARE_CHECK_ON_CPU"] = "1"
        self._tare_flags = tare_flags
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def run(
        self, *command: Argument, stop_when: Callable[[], bool] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Sends the program SIGTERM as soon as `stop_when` holds."""
        words = [str(word) for word in command]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            words, stdout=pipe, stderr=pipe, text=True, env=self._environment
        ) as process:
            if stop_when:
                threading.Thread(target=terminate_when, args=(process, stop_when)).start()
            try:
                output, errors = process.communicate(timeout=self._deadline - time.monotonic())
            except subprocess.TimeoutExpired as late:
                process.kill()
                printed = b"".join(filter(None, (late.stdout, late.stderr)))
                raise CheckFailedError(
                    f"{shlex.join(words)} was ended at the stage's limit of {self._seconds:g} s; "
                    f"raise --time-limit if it was only slow\n{printed.decode(errors='replace')}"
                ) from None
        self.warnings.update(line for line in errors.splitlines() if line.startswith("warning: "))
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def tare(self, device: str, *arguments: Argument) -> dict[str, Any]:
        answer: dict[str, Any] = json_of(self.run(*self.tare_command(device, *arguments)))
        if answer["device"] != device:
            raise CheckFailedError(f"tare {arguments[0]} ran on {answer['device']}, not {device}")
        return answer

    def tare_command(self, device: str, *arguments: Argument) -> list[Argument]:
        return [FOLDER / "bin/tare", *arguments, *self._tare_flags, "--device", device, "--json"]

    def pytorch(self, *arguments: Argument) -> Any:
        """In a process of its own, so that it never holds the GPU while Tare runs."""
        return json_of(self.run(sys.executable, FOLDER / "in_pytorch.py", self.device, *arguments))


def terminate_when(process: subprocess.Popen[str], condition: Callable[[], bool]) -> None:
    while process.poll() is None and not condition():
        time.sleep(0.001)
    process.terminate()


def json_of(done: subprocess.CompletedProcess[str]) -> Any:
    if done.returncode != 0:
        raise CheckFailedError(
            f"{shlex.join(done.args)} exited with {done.returncode}:\n{done.stderr}"
        )
    return json.loads(done.stdout)
