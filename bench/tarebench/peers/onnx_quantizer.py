"""ONNX Runtime's static quantizer."""

import math
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import (
    CalibrationDataReader,
    CalibrationMethod,
    QuantFormat,
    QuantType,
    quant_pre_process,
    quantize_static,
)

from tarebench.arrays import Floats

METHODS = ("MinMax", "Percentile")

# Activations, weights, reduce_range. Without VNNI, x86 kernels with signed weights
# saturate; ONNX Runtime's remedies are 7-bit weights and unsigned ones.
_TYPES = {
    "u8/u8": (QuantType.QUInt8, QuantType.QUInt8, False),
    "u8/s7": (QuantType.QUInt8, QuantType.QInt8, True),
    "u8/s4": (QuantType.QUInt8, QuantType.QInt4, False),
}


class Reader(CalibrationDataReader):
    def __init__(self, input_name: str, samples: Floats) -> None:
        self._input_name = input_name
        self._samples = samples
        self.set_range(0, len(samples))

    def __len__(self) -> int:
        return len(self._samples)

    def set_range(self, start_index: int, end_index: int) -> None:
        chosen = self._samples[start_index:end_index]
        self._feeds = ({self._input_name: sample[np.newaxis]} for sample in chosen)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def _nodes_from(model: Path, operator: str) -> list[str]:
    """Names the nodes of that operator, and all that depend on one."""
    names, tensors = [], set[str]()
    for node in onnx.load(model).graph.node:
        if node.op_type == operator or tensors.intersection(node.input):
            names.append(node.name)
            tensors.update(node.output)
    return names


def _wide_ends(model: Path) -> dict[str, list[dict[str, object]]]:
    """Keeps the weights of the first and last layers at 8 bits, as Tare does."""
    layers = [node for node in onnx.load(model).graph.node if node.op_type in ("Conv", "Gemm")]
    wide = {"quant_type": QuantType.QUInt8, "axis": 0}
    return {node.input[1]: [wide] for node in (layers[0], layers[-1])}


def quantize(
    model: Path,
    samples: Floats,
    output: Path,
    method: str,
    types: str,
    float_from: str | None = None,
) -> None:
    """Quantizes per channel. `method` is one of METHODS, and `types` a key of _TYPES.

    Nodes of the operator `float_from`, and all after them, stay in float.
    """
    activations, weights, reduce_range = _TYPES[types]
    # Percentile holds every activation of a chunk, whose size must divide the number of samples.
    chunk = math.gcd(len(samples), 10) if samples.shape[-1] >= 224 else None
    # Its notes would land in the middle of a table.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        prepared = Path(scratch) / "prepared.onnx"
        # Symbolic inference is meant for transformers, and fails on the detector's reshapes.
        quant_pre_process(model, prepared, skip_symbolic_shape=True)
        quantize_static(
            prepared,
            output,
            Reader(onnx.load(prepared).graph.input[0].name, samples),
            quant_format=QuantFormat.QDQ,
            per_channel=True,
            reduce_range=reduce_range,
            activation_type=activations,
            weight_type=weights,
            calibrate_method=CalibrationMethod[method],
            nodes_to_exclude=_nodes_from(prepared, float_from) if float_from else None,
            extra_options={
                "CalibStridedMinMax": chunk,
                "TensorQuantOverrides": _wide_ends(prepared) if types == "u8/s4" else {},
            },
        )
