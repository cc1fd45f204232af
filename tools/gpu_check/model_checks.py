"""Calibrates and trains a model on the device, and checks the files against the runtime."""

import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import Argument, Programs
from report import CheckFailedError, Report

# Below this share of the float model's top-1, or without labels this cosine, it has collapsed.
LEAST_SCORE = 0.9


@dataclass(frozen=True)
class Job:
    model: Path
    data: Path
    eval_data: Path
    # For every command that makes a file.
    flags: tuple[Argument, ...] = ()

    def command(self, name: str, output: Path, *flags: Argument) -> list[Argument]:
        data = ("--data", self.data, "--eval-data", self.eval_data)
        return [name, self.model, *data, "-o", output, *self.flags, *flags]


def read_arrays(npz: Path) -> dict[str, tuple[bytes, bytes]]:
    """Returns each array's header, which has its shape, and its values."""
    with zipfile.ZipFile(npz) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    ends = {name: 10 + int.from_bytes(npy[8:10], "little") for name, npy in files.items()}
    return {name: (npy[: ends[name]], npy[ends[name] :]) for name, npy in files.items()}


def count_differences(first: Path, second: Path) -> tuple[int, int]:
    """Returns how many float32 values differ in a bit, and how many there are."""
    ours, theirs = read_arrays(first), read_arrays(second)
    if {name: ours[name][0] for name in ours} != {name: theirs[name][0] for name in theirs}:
        raise CheckFailedError("the simulator's outputs have other names or shapes")
    differing = total = 0
    for name, (_, values) in ours.items():
        words = (memoryview(array).cast("I") for array in (values, theirs[name][1]))
        if values != theirs[name][1]:
            differing += sum(a != b for a, b in zip(*words, strict=True))
        total += len(values) // 4
    return differing, total


class ModelChecks:
    """Prints a table, with a row for each run."""

    def __init__(self, programs: Programs, job: Job, scratch: Path, report: Report) -> None:
        self._programs, self._job, self._scratch, self._report = programs, job, scratch, report
        self._file = scratch / "model.tare"
        # The device must not be its own judge.
        on_cpu = programs.tare("cpu", *job.command("calibrate", self._file, "--samples", 8))
        self.float_top1: float | None = on_cpu["float"].get("top1")
        score = "" if self.float_top1 is None else f", whose top-1 is {self.float_top1:.2%}"
        report.text(f"From the float model `{job.model.name}`{score}:")
        report.table(
            "Run", "Bits", "Score", "Held-out loss", "Simulator differs from runtime", "Seconds"
        )

    def calibrate(self, name: str, *flags: Argument) -> None:
        self._run(name, "calibrate", *flags)

    def train(self, loss: str, batch_size: int, *flags: Argument) -> float | None:
        """Returns the milliseconds of a step, unless the run failed."""
        name = f"train, {loss}, batch {batch_size}"
        answer = self._run(name, "train", "--loss", loss, "--batch-size", batch_size, *flags)
        return None if answer is None else float(answer["median_step_ms"])

    def _run(self, name: str, command: str, *flags: Argument) -> dict[str, Any] | None:
        with self._report.checking(name):
            start = time.monotonic()
            words = self._job.command(command, self._file, *flags)
            answer = self._programs.tare(self._programs.device, *words)
            self._judge(name, answer, time.monotonic() - start)
            return answer
        return None

    def _outputs(self, device: str, engine: str) -> Path:
        npz = self._scratch / f"{engine}.npz"
        flags = ("--data", self._job.eval_data, "--engine", engine, "-o", npz)
        self._programs.tare(device, "run", self._file, *flags)
        return npz

    def _judge(self, name: str, answer: dict[str, Any], seconds: float) -> None:
        faults = []
        differing, total = count_differences(
            self._outputs(self._programs.device, "sim"), self._outputs("cpu", "runtime")
        )
        if total == 0 or differing > 0:
            faults.append(f"the simulator differs from the runtime in {differing} of {total}")

        if self.float_top1 is None:
            cosine = min(output["cosine"] or 0 for output in answer["outputs"])
            score, collapsed = f"cosine {cosine:.4f}", cosine < LEAST_SCORE
        else:
            top1 = answer["quantized"]["top1"]
            score, collapsed = f"top-1 {top1:.2%}", top1 < LEAST_SCORE * self.float_top1
        if collapsed:
            faults.append(f"the model has collapsed, to {score}")

        losses = ""
        if "best_epoch" in answer:
            losses = f"{answer['initial_held_out_loss']:.4g} to {answer['best_held_out_loss']:.4g}"
            # The file is then the calibrated one, which would hide wrong gradients. With labels,
            # there may be nothing left to learn.
            if answer["best_epoch"] == 0 and answer["loss"] != "cross-entropy":
                faults.append("training did not lower the held-out loss")

        differences = f"{differing:,} of {total:,}" + ("" if answer["exact"] else ", with floats")
        title = f"{name}: FAILED" if faults else name
        self._report.row(title, answer["precision"], score, losses, differences, f"{seconds:.1f}")
        if faults:
            raise CheckFailedError("; ".join(faults))
