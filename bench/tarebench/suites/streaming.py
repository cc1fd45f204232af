"""Voice activity and noise suppression, with no flags but their states, in a closed loop."""

import statistics
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic

from tarebench import arguments, tool
from tarebench.arrays import Floats
from tarebench.peers.onnx_runtime import open_session
from tarebench.quality.streams import TASKS, Streaming
from tarebench.tables import print_head, print_row
from tarebench.timing import turns

_CALLS = 2000


def _file(model: Streaming, work: Path) -> Path:
    return work / f"{model.name}.tare"


def _in_tare(args: Namespace, model: Streaming, steps: Floats) -> Floats:
    data, outputs = args.scratch / "steps.npy", args.scratch / "outputs.npz"
    np.save(data, steps[None])
    tool.tare("run", _file(model, args.work), "--data", data, "-o", outputs)
    with np.load(outputs) as arrays:
        return np.asarray(next(iter(arrays.values()))[0])


def _bound_call(file: Path | bytes, feed: dict[str, np.ndarray]) -> Callable[[], object]:
    """With its buffers bound beforehand, so that a call converts nothing."""
    session = open_session(file, threads=1)
    binding = session.io_binding()
    for name, array in feed.items():
        binding.bind_cpu_input(name, array)
    for output in session.get_outputs():
        binding.bind_output(output.name)
    return partial(session.run_with_iobinding, binding)


def _microseconds(call: Callable[[], object]) -> float:
    return 1e6 * statistics.median(turns.seconds_of(call) for _ in range(_CALLS))


def _trivial_call() -> Callable[[], object]:
    text = "<ir_version: 8, opset_import: ['' : 17]> copy (float[1] x) => (float[1] y)"
    model = onnx.parser.parse_model(text.replace("'", '"') + " { y = Neg(x) }")
    return _bound_call(model.SerializeToString(), {"x": np.zeros(1, np.float32)})


def _times(model: Streaming, step: Floats, args: Namespace) -> tuple[str, str]:
    """Of a frame: Tare's, and that over the faster of ONNX Runtime's float and dynamic int8."""
    files, dynamic = [model.file], args.scratch / "dynamic.onnx"
    # Its quantizer does not find the weights inside some models' branches.
    with suppress(ValueError):
        quantize_dynamic(model.file, dynamic, extra_options={"EnableSubgraph": True})
        files.append(dynamic)
    feed = model.start() | {model.data: step}
    peers = [_bound_call(file, feed) for file in files]
    trivial = _trivial_call()

    def in_tare() -> float:
        report = tool.tare_json("bench", _file(model, args.work), "--seconds", 0.1)
        return 1000 * float(report["median_ms"])

    def in_peer() -> float:
        return min(map(_microseconds, peers)) - _microseconds(trivial)

    ours, theirs = turns.take_turns({"tare": in_tare, "peer": in_peer}, args.rounds).values()
    return turns.typical(ours, "µs"), turns.spread(turns.ratios(ours, theirs))


def _quantize(model: Streaming, steps: Floats, args: Namespace) -> tuple[str, ...]:
    data, file = args.scratch / "calibration.npy", _file(model, args.work)
    np.save(data, steps[None])
    states = [word for pair in model.states.items() for word in ("--state", "=".join(pair))]
    start = time.perf_counter()
    report = tool.tare_json("calibrate", model.file, "--data", data, *states, "-o", file)
    seconds = time.perf_counter() - start
    return (
        *(model.name, report["precision"], f"{file.stat().st_size / 1000:,.0f} KB"),
        *(f"{seconds:.0f} s", *_times(model, steps[-1], args)),
        tool.validate(file, data, 256, args.on),
    )


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", TASKS)
    arguments.add_targets(parser)
    turns.add_rounds(parser)


def run(args: Namespace) -> None:
    times = ("Calibration", "A frame", "Over ONNX Runtime's")
    print_head("Model", "Precision", "File", *times, "Values that differ")
    scores = {}
    for name in args.models:
        task = TASKS[name](args.data, args.work)
        for model, steps in task.models:
            print_row(*_quantize(model, steps, args))
        scores[name] = task.score(partial(_in_tare, args))
    print_head("Task", "Result")
    for name, score in scores.items():
        print_row(name, score.text + ("" if score.meets_target else ", MISSED"))
    if not all(score.meets_target for score in scores.values()):
        sys.exit(1)
