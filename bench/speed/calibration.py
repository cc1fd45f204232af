"""Whole commands on many images: calibration and the simulator, beside float inference."""

import io
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from onnxruntime.quantization import CalibrationMethod, create_calibrator

import onnx_runtime
import tare_tool
from speed.onnx_runtime_peer import open_session
from speed.turns import (
    Schedule,
    Series,
    ratios,
    seconds_of,
    seconds_of_tare,
    spread,
    take_turns,
    typical,
)
from speed.workloads import SAMPLES, Workload, Workloads
from tables import print_head, print_row

NETWORKS = ["mobilenet_v2", "resnet18"]
IMAGES = 512
SIMULATED_IMAGES = 128


def _images(workloads: Workloads, workload: Workload, count: int) -> Path:
    return workload.kept(f"images{count}.npy", lambda path: np.save(path, workloads.images(count)))


def _running(model: Path, data: Path, engine: str, threads: int) -> Callable[[], float]:
    command = ("run", model, "--data", data, "--engine", engine, "--threads", threads)
    output = data.with_name("outputs.npz")
    return partial(seconds_of, partial(tare_tool.tare, *command, "-o", output))


def _peers_inference(workload: Workload, threads: int) -> float:
    session = open_session(workload.onnx, threads)
    samples = list(workload.each_sample()) * (IMAGES // SAMPLES)
    session.run(None, samples[0])
    return seconds_of(lambda: [session.run(None, sample) for sample in samples])


def _peers_percentile(workload: Workload) -> float:
    """It keeps every activation, so a few warm images are scaled up. It takes all cores."""
    count = 8
    with tempfile.TemporaryDirectory() as scratch:
        calibrator = create_calibrator(
            workload.onnx,
            augmented_model_path=f"{scratch}/augmented.onnx",
            calibrate_method=CalibrationMethod.Percentile,
        )
        first, second = (
            onnx_runtime.Reader("x", workload.samples["x"][i : i + count]) for i in (0, count)
        )
        with redirect_stdout(io.StringIO()):
            calibrator.collect_data(first)
            return seconds_of(lambda: calibrator.collect_data(second)) * IMAGES / count


def report(workloads: Workloads, schedule: Schedule) -> None:
    """On the most threads that were asked for."""
    threads = max(schedule.threads)
    others = (
        "Tare's float inference",
        "ONNX Runtime's float inference",
        "its percentile method, extrapolated",
    )
    print_head("Model", "Calibration", "Peak memory", *(f"Over {other}" for other in others))
    for name, workload in workloads.among(NETWORKS):
        data = _images(workloads, workload, IMAGES)
        command = ("calibrate", workload.onnx, "--data", data, "--threads", threads)
        output = workload.folder / "calibrated.tare"
        peaks: Series = []
        measures: list[Callable[[], float]] = [
            partial(seconds_of_tare, (*command, "--observer", "percentile", "-o", output), peaks),
            _running(workload.onnx, data, "float", threads),
            partial(_peers_inference, workload, threads),
            partial(_peers_percentile, workload),
        ]
        times = take_turns(dict(zip(("Tare", *others), measures, strict=True)), schedule.rounds)
        cells = (spread(ratios(times["Tare"], times[other])) for other in others)
        print_row(name, typical(times["Tare"], "s"), typical(peaks, "MiB"), *cells)


def report_simulator(workloads: Workloads, schedule: Schedule) -> None:
    threads = max(schedule.threads)
    print_head("Model", "Simulator", "Over the float engine")
    for name, workload in workloads.among(NETWORKS):
        data = _images(workloads, workload, SIMULATED_IMAGES)
        measures = {
            "sim": _running(workload.tare, data, "sim", threads),
            "float": _running(workload.onnx, data, "float", threads),
        }
        times = take_turns(measures, schedule.rounds)
        print_row(name, typical(times["sim"], "s"), spread(ratios(times["sim"], times["float"])))
