"""The time and memory of calibration and of the simulator, beside float inference."""

import io
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from onnxruntime.quantization import CalibrationMethod, create_calibrator

from tarebench import arguments, tool
from tarebench.peers import onnx_quantizer
from tarebench.peers.onnx_runtime import open_session
from tarebench.tables import print_head, print_row
from tarebench.timing import turns, workloads
from tarebench.timing.turns import (
    Series,
    ratios,
    seconds_of,
    seconds_of_tare,
    spread,
    take_turns,
    typical,
)
from tarebench.timing.workloads import Workload

SIMULATED_IMAGES = 128


def add_arguments(parser: ArgumentParser) -> None:
    workloads.add_arguments(parser, ("mobilenet_v2", "resnet18"))
    turns.add_threads(parser)
    parser.add_argument("--images", type=arguments.positive, default=512, help="to calibrate on")


def _running(model: Path, data: Path, engine: str, threads: int) -> Callable[[], float]:
    command = ("run", model, "--data", data, "--engine", engine, "--threads", threads)
    output = data.with_name("outputs.npz")
    return partial(seconds_of, partial(tool.tare, *command, "-o", output))


def _peers_inference(workload: Workload, images: int, threads: int) -> float:
    session = open_session(workload.onnx, threads)
    samples = list(islice(cycle(workload.each_sample()), images))
    session.run(None, samples[0])
    return seconds_of(lambda: [session.run(None, sample) for sample in samples])


def _peers_percentile(workload: Workload, images: int) -> float:
    """It keeps every activation, so a few warm images are scaled up. It takes all cores."""
    count = 8
    with tempfile.TemporaryDirectory() as scratch:
        calibrator = create_calibrator(
            workload.onnx,
            augmented_model_path=f"{scratch}/augmented.onnx",
            calibrate_method=CalibrationMethod.Percentile,
        )
        first, second = (
            onnx_quantizer.Reader("x", workload.samples["x"][i : i + count]) for i in (0, count)
        )
        with redirect_stdout(io.StringIO()):
            calibrator.collect_data(first)
            return seconds_of(lambda: calibrator.collect_data(second)) * images / count


def run(args: Namespace) -> None:
    threads, output = args.threads, args.scratch / "model.tare"
    images, fewer = args.scratch / "images.npy", args.scratch / "fewer.npy"
    pixels = workloads.images(args.data, args.images)
    np.save(images, pixels)
    np.save(fewer, pixels[:SIMULATED_IMAGES])
    others = ("Tare's float inference", "ONNX Runtime's", "its percentile method, extrapolated")
    overs = (f"Over {other}" for other in others)
    print_head("Model", "Calibration", "Peak memory", *overs, "Simulator over float engine")
    for name in args.models:
        workload = workloads.load(name, args.data, args.work)
        command = (
            "calibrate",
            workload.onnx,
            "--data",
            images,
            "--samples",
            args.images,
            "--recipe=int8",
        )
        flags = ("--observer", "percentile", "--threads", threads, "-o", output)
        peaks: Series = []
        measures: dict[str, Callable[[], float]] = {
            "Tare": partial(seconds_of_tare, (*command, *flags), peaks),
            others[0]: _running(workload.onnx, images, "float", threads),
            others[1]: partial(_peers_inference, workload, args.images, threads),
            others[2]: partial(_peers_percentile, workload, args.images),
            "sim": _running(workload.tare, fewer, "sim", threads),
            "float": _running(workload.onnx, fewer, "float", threads),
        }
        times = take_turns(measures, args.rounds)
        print_row(
            *(name, typical(times["Tare"], "s"), typical(peaks, "MiB")),
            *(spread(ratios(times["Tare"], times[other])) for other in others),
            spread(ratios(times["sim"], times["float"])),
        )
