"""A step of training with labels, beside PyTorch's in float32 and with its QAT."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import resnet8_torch
import tare_tool
from speed.turns import Schedule, Series, ratios, spread, typical
from speed.workloads import Workload, Workloads
from tables import print_head, print_row

# The batch, and the number of steps.
RUNS = {"resnet8": (64, 24), "resnet18": (16, 8), "mobilenet_v2": (16, 8)}
# As Tare sets them for itself. Without them, page faults take much of PyTorch's step.
MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def _prepare(workloads: Workloads, name: str, workload: Workload) -> tuple[Path, Path, Path]:
    """Returns Tare's model, PyTorch's, and the data. Labels do not change the time."""
    batch, steps = RUNS[name]
    # MLPerf's TFLite file ends in a softmax.
    source = workloads.data / "mlperf_tiny/resnet8.onnx" if name == "resnet8" else workload.onnx
    module = resnet8_torch.load(source) if name == "resnet8" else workload.module

    def write_data(path: Path) -> None:
        images = workload.samples["x"]
        indices = np.arange(batch * steps)
        np.savez(path, x=images[indices % len(images)], labels=indices % 10)

    saved = workload.kept("module.pt", lambda path: torch.save(module, path))
    return source, saved, workload.kept("labelled.npz", write_data)


def _in_torch(*arguments: tare_tool.Argument) -> Series:
    command = [sys.executable, "-m", "speed.torch_step", *map(str, arguments)]
    printed = subprocess.check_output(command, env=os.environ | MALLOC, text=True)
    return [float(number) for number in printed.split()]


def _in_tare(*arguments: tare_tool.Argument) -> Series:
    options = ("--loss", "cross-entropy", "--epochs", 1, "--samples", 8, "--device", "cpu")
    printed, peak = tare_tool.with_peak_mib("train", *arguments, *options, "--json")
    return [json.loads(printed)["median_step_ms"], peak]


def report(workloads: Workloads, schedule: Schedule) -> None:
    """On the most threads that were asked for."""
    threads = max(schedule.threads)
    print_head("Model", "Batch", "Step", "Over float", "Peak memory", "Over QAT")
    for name, workload in workloads.among(list(RUNS)):
        source, module, data = _prepare(workloads, name, workload)
        batch = RUNS[name][0]
        output = workload.folder / "trained.tare"
        rounds = [
            _in_tare(
                source, "--data", data, "--batch-size", batch, "--threads", threads, "-o", output
            )
            + _in_torch(module, data, "float", batch, threads)
            for _ in range(schedule.rounds)
        ]
        ms, peaks, float_ms, _ = (list(each) for each in zip(*rounds, strict=True))
        # Memory varies little, so once will do.
        _, qat_peak = _in_torch(module, data, "qat", batch, threads)
        memory = typical(peaks, "MiB"), f"{max(peaks) / qat_peak:.2f}"
        print_row(name, str(batch), typical(ms, "ms"), spread(ratios(ms, float_ms)), *memory)
