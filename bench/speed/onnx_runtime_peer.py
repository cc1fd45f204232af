"""ONNX Runtime, on what its own quantizers write and on Tare's export."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

import onnx_runtime
import tare_tool
from speed.peer import Contender, Grid
from speed.workloads import Arrays, Workload
from tare_tool import Floats

# Its fastest types on x86, with 7-bit weights so that they do not saturate without VNNI.
_STATIC = "u8/s8 reduce_range"


def _quantize(workload: Workload, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=workload.folder) as scratch:
        if workload.is_dynamic:
            fused = Path(scratch) / "fused.onnx"
            optimize_model(str(workload.onnx)).save_model_to_file(str(fused))
            options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
            quantize_dynamic(
                fused, path, per_channel=True, reduce_range=True, extra_options=options
            )
            return
        samples = workload.samples["x"]
        files = onnx_runtime.quantize(workload.onnx, samples, "MinMax", Path(scratch), [_STATIC])
        next(iter(files.values())).replace(path)


def _expose_codes(graph: onnx.GraphProto) -> tuple[Grid, Grid]:
    """Drops the conversions at the first input and the output, which Tare's time leaves out too."""
    constants = {each.name: each for each in graph.initializer}

    def drop(port: onnx.ValueInfoProto, nodes: list[onnx.NodeProto], kind: str) -> Grid:
        if [node.op_type for node in nodes] != [kind]:
            return Grid()
        (node,) = nodes
        scale, zero_point = (onnx.numpy_helper.to_array(constants[name]) for name in node.input[1:])
        port.name = node.output[0] if port.name == node.input[0] else node.input[0]
        port.type.tensor_type.elem_type = constants[node.input[2]].data_type
        graph.node.remove(node)
        return Grid(scale.item(), zero_point.item(), zero_point.dtype.type)

    feed, fetch = graph.input[0], graph.output[0]
    return (
        drop(feed, [node for node in graph.node if feed.name in node.input], "QuantizeLinear"),
        drop(fetch, [node for node in graph.node if fetch.name in node.output], "DequantizeLinear"),
    )


def open_session(model: bytes | Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _open(variant: str, file: Path, threads: int, channels_last: bool = False) -> Contender:
    model = onnx.load(file)
    feed, fetch = _expose_codes(model.graph)
    session = open_session(model.SerializeToString(), threads)
    feeds: dict[str, np.ndarray] = {}
    names = [session.get_outputs()[0].name]

    def run(sample: Arrays) -> Floats:
        for port, values in zip(session.get_inputs(), sample.values(), strict=True):
            feeds[port.name] = feed.encode(values)
        return fetch.decode(session.run(names, feeds)[0])

    return Contender(variant, run, lambda: session.run(names, feeds), channels_last)


def contenders(workload: Workload, threads: int) -> Iterator[Contender]:
    yield _open("its own", workload.kept("own.onnx", lambda to: _quantize(workload, to)), threads)
    exported = workload.kept(
        "int8.onnx", lambda path: tare_tool.tare("export", workload.tare, "-o", path)
    )
    yield _open("Tare's export", exported, threads, channels_last=True)
