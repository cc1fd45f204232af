"""How calibration's time and memory grow with a model's depth, and with the samples."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from tarebench.tables import print_head, print_row
from tarebench.timing import turns
from tarebench.timing.turns import Series, ratios, seconds_of_tare, spread, take_turns, typical

CHANNELS = 8
SAMPLE = (CHANNELS, 8, 8)
# Nodes and samples. The others are compared with the first.
JOBS = [(1000, 32), (10_000, 32), (1000, 320)]


def _write_chain(nodes: int, path: Path) -> None:
    """Of 1x1 convolutions that change little, each with a ReLU."""
    noise = np.random.default_rng(0).normal(0, 0.002, (nodes // 2, CHANNELS, CHANNELS))
    layers, weights = [], []
    for i, matrix in enumerate((np.eye(CHANNELS) + noise).astype(np.float32)):
        weights.append(onnx.numpy_helper.from_array(matrix[..., None, None], f"w{i}"))
        layers.append(helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"sums{i}"]))
        layers.append(helper.make_node("Relu", [f"sums{i}"], [f"x{i + 1}"]))
    first, last = (
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, ["batch", *SAMPLE])
        for i in (0, len(weights))
    )
    graph = helper.make_graph(layers, "chain", [first], [last], weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )


def add_arguments(parser: ArgumentParser) -> None:
    turns.add_rounds(parser)


def run(args: Namespace) -> None:
    peaks: dict[str, Series] = {}
    measures = {}
    for nodes, samples in JOBS:
        model, data = args.scratch / f"{nodes}.onnx", args.scratch / f"{samples}.npy"
        _write_chain(nodes, model)
        np.save(data, np.random.default_rng(0).random((samples, *SAMPLE), np.float32))
        title = f"{nodes:,} nodes, {samples} samples"
        output = model.with_suffix(".tare")
        command = (
            "calibrate",
            model,
            "--data",
            data,
            "--recipe=int8",
            "--floor=0",
            "--threads",
            1,
            "-o",
            output,
        )
        measures[title] = partial(seconds_of_tare, command, peaks.setdefault(title, []))
    times = take_turns(measures, args.rounds)
    print_head("Job", "Calibration", "Over the first", "Peak memory")
    first = next(iter(times.values()))
    for title, series in times.items():
        print_row(
            title, typical(series, "s"), spread(ratios(series, first)), typical(peaks[title], "MiB")
        )
