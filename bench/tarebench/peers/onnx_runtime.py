"""Runs models in ONNX Runtime."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from tarebench import tool
from tarebench.arrays import Arrays, Floats, batches


def open_session(
    model: Path | bytes, threads: int = tool.THREADS, optimized: Path | None = None
) -> onnxruntime.InferenceSession:
    """Writes the graph that it runs to `optimized`."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(optimized)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def each_output(model: Path, samples: Arrays | Floats) -> Iterator[Floats]:
    """One sample at a time, since dynamic quantization has one range for a whole call."""
    session = open_session(model)
    names = [port.name for port in session.get_inputs()]
    arrays = samples if isinstance(samples, dict) else {names[0]: samples}
    for sample in batches({name: arrays[name] for name in names}):
        yield session.run(None, sample)[0]


def outputs(model: Path, samples: Arrays | Floats) -> Floats:
    return np.concatenate(list(each_output(model, samples)))


class OnnxRuntime:
    """A file from `tare export`, and the layers with weights that it computes in float."""

    suffix = ".onnx"

    def __init__(self, path: Path) -> None:
        onnx.checker.check_model(path, full_check=True)
        optimized = path.with_suffix(".optimized")
        self.session = open_session(path, optimized=optimized)
        nodes = onnx.load(optimized, format="protobuf").graph.node
        products = {"Conv", "FusedConv", "Gemm", "FusedGemm", "MatMul"}
        self.float_products = [node.name for node in nodes if node.op_type in products]
        self.inputs = [port.name for port in self.session.get_inputs()]
        self.outputs = [port.name for port in self.session.get_outputs()]

    def __call__(self, inputs: Arrays) -> Arrays:
        return dict(zip(self.outputs, self.session.run(None, inputs), strict=True))
