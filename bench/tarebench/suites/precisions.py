"""The time of a model in each of Tare's precisions, beside float in LiteRT and ONNX Runtime."""

import statistics
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tarebench import tool
from tarebench.peers.litert import SingleInput
from tarebench.peers.onnx_runtime import open_session
from tarebench.tables import print_head, print_row
from tarebench.timing import workloads
from tarebench.timing.turns import ratios, seconds_of, spread, take_turns, typical
from tarebench.timing.workloads import Workload

RECIPES = {
    "int8": "",
    "16 bits": "activations.bits = 16",
    "Dynamic convolutions": "rule = [{op = 'conv', dynamic = true}]",
    "Float": "rule = [{keep_float = true}]",
}


def _quantized(workload: Workload, title: str, scratch: Path) -> Path:
    path = scratch / f"{title}.tare"
    flags = tool.recipe_flags("extends = 'int8'\n" + RECIPES[title], scratch)
    tool.tare("calibrate", workload.float_file, "--data", workload.data, *flags, "-o", path)
    return path


def _ms_in_tare(model: Path) -> float:
    return float(tool.tare_json("bench", model, "--seconds", 0.25)["median_ms"])


def _ms_of(call: Callable[[], object]) -> float:
    return 1000 * statistics.median(seconds_of(call) for _ in range(25))


def add_arguments(parser: ArgumentParser) -> None:
    workloads.add_arguments(parser, ["mobilenet_v2", "mobilenet_v3_small", "resnet18"])


def run(args: Namespace) -> None:
    print_head("Model", "Precision", "Time", "Over int8", "Over the faster peer's float")
    for name in args.models:
        workload = workloads.load(name, args.data, args.work)
        files = {title: _quantized(workload, title, args.scratch) for title in RECIPES}
        tool.tare("export", files["Float"], "-o", args.scratch / "float.tflite")
        sample = next(workload.each_sample())
        peers = {
            "LiteRT": partial(SingleInput(args.scratch / "float.tflite"), sample["x"]),
            "ONNX Runtime": partial(open_session(workload.onnx).run, None, sample),
        }
        times = take_turns(
            {title: partial(_ms_in_tare, path) for title, path in files.items()}
            | {title: partial(_ms_of, call) for title, call in peers.items()},
            args.rounds,
        )
        peer = min((times[title] for title in peers), key=statistics.median)
        for title in RECIPES:
            leads = (spread(ratios(times[title], other)) for other in (times["int8"], peer))
            print_row(name, title, typical(times[title], "ms"), *leads)
