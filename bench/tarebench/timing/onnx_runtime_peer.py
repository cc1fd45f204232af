"""ONNX Runtime, on what its own quantizers write and on Tare's export."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from tarebench.arrays import Arrays, Floats
from tarebench.peers import onnx_quantizer
from tarebench.peers.onnx_runtime import open_session
from tarebench.peers.quantization import Quantization
from tarebench.timing.contender import Contender
from tarebench.timing.workloads import Workload


def _quantize(workload: Workload, path: Path) -> None:
    """To its fastest types on x86, with 7-bit weights so that they do not saturate without VNNI."""
    if not workload.is_dynamic:
        onnx_quantizer.quantize(workload.onnx, workload.samples["x"], path, "MinMax", "u8/s7")
        return
    with tempfile.TemporaryDirectory(dir=workload.folder) as scratch:
        fused = Path(scratch) / "fused.onnx"
        optimize_model(str(workload.onnx)).save_model_to_file(str(fused))
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(fused, path, per_channel=True, reduce_range=True, extra_options=options)


def _expose_integers(graph: onnx.GraphProto) -> tuple[Quantization, Quantization]:
    """Drops the conversions at the first input and the output, which Tare's time leaves out too."""
    constants = {each.name: each for each in graph.initializer}

    def drop(port: onnx.ValueInfoProto, nodes: list[onnx.NodeProto], kind: str) -> Quantization:
        if [node.op_type for node in nodes] != [kind]:
            return Quantization()
        (node,) = nodes
        scale, zero_point = (onnx.numpy_helper.to_array(constants[name]) for name in node.input[1:])
        port.name = node.output[0] if port.name == node.input[0] else node.input[0]
        port.type.tensor_type.elem_type = constants[node.input[2]].data_type
        graph.node.remove(node)
        return Quantization(scale.item(), zero_point.item(), zero_point.dtype.type)

    feed, fetch = graph.input[0], graph.output[0]
    return (
        drop(feed, [node for node in graph.node if feed.name in node.input], "QuantizeLinear"),
        drop(fetch, [node for node in graph.node if fetch.name in node.output], "DequantizeLinear"),
    )


def _open(variant: str, file: Path, threads: int, channels_last: bool = False) -> Contender:
    model = onnx.load(file)
    feed, fetch = _expose_integers(model.graph)
    session = open_session(model.SerializeToString(), threads)
    feeds: dict[str, np.ndarray] = {}
    names = [session.get_outputs()[0].name]

    def run(sample: Arrays) -> Floats:
        for port, values in zip(session.get_inputs(), sample.values(), strict=True):
            feeds[port.name] = feed.quantize(values)
        return fetch.dequantize(session.run(names, feeds)[0])

    return Contender(variant, run, lambda: session.run(names, feeds), channels_last)


def contenders(workload: Workload, threads: int) -> Iterator[Contender]:
    yield _open("its own", workload.kept("own.onnx", lambda to: _quantize(workload, to)), threads)
    yield _open("Tare's export", workload.exported(".onnx"), threads, channels_last=True)
