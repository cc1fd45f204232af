"""ONNX Runtime, as the float reference and as the quantizer to compare with."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import (
    CalibrationDataReader,
    CalibrationMethod,
    QuantFormat,
    QuantType,
    quant_pre_process,
    quantize_static,
)

from tare_tool import Floats

VERSION: str = onnxruntime.__version__
METHODS = ("MinMax", "Percentile")

# Activations, weights, reduce_range. Without VNNI, x86 kernels with signed weights
# saturate; ONNX Runtime's remedies are 7-bit weights and unsigned ones.
_VARIANTS = {
    "s8/s8": (QuantType.QInt8, QuantType.QInt8, False),
    "s8/s8 reduce_range": (QuantType.QInt8, QuantType.QInt8, True),
    "u8/s8": (QuantType.QUInt8, QuantType.QInt8, False),
    "u8/s8 reduce_range": (QuantType.QUInt8, QuantType.QInt8, True),
    "u8/u8": (QuantType.QUInt8, QuantType.QUInt8, False),
    "u8/s4": (QuantType.QUInt8, QuantType.QInt4, False),
}
NARROW = ("u8/s4",)
_EIGHT_BITS = tuple(name for name in _VARIANTS if name not in NARROW)
# It has all eight bits, and saturates on no CPU.
UNSIGNED = ("u8/u8",)


class Session:
    """A model with one input and one output, on one thread."""

    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.input_name: str = self._session.get_inputs()[0].name

    def logits(self, samples: Floats) -> Floats:
        return np.concatenate([self._run(sample) for sample in samples])

    def _run(self, sample: Floats) -> Floats:
        output: Floats = self._session.run(None, {self.input_name: sample[np.newaxis]})[0]
        return output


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
    method: str,
    folder: Path,
    variants: Iterable[str] = _EIGHT_BITS,
    chunk: int | None = None,
    float_from: str | None = None,
) -> dict[str, Path]:
    """Writes each variant of per-channel static quantization, and returns them by name.

    `method` is one of METHODS. `folder` must not hold results for other samples. `chunk`, which
    must divide their number, bounds how many samples' activations are held at once. Nodes of the
    operator `float_from`, and all after them, stay in float.
    """
    prepared = folder / "prepared.onnx"
    # Symbolic inference is meant for transformers, and fails on the detector's reshapes.
    quant_pre_process(model, prepared, skip_symbolic_shape=True)
    input_name = Session(prepared).input_name
    written = {}
    for index, name in enumerate(variants):
        activations, weights, reduce_range = _VARIANTS[name]
        output = folder / f"{method}-{index}.onnx"
        # Its notes would land in the middle of a table.
        with redirect_stdout(sys.stderr):
            quantize_static(
                prepared,
                output,
                Reader(input_name, samples),
                quant_format=QuantFormat.QDQ,
                per_channel=True,
                reduce_range=reduce_range,
                activation_type=activations,
                weight_type=weights,
                calibrate_method=CalibrationMethod[method],
                nodes_to_exclude=_nodes_from(prepared, float_from) if float_from else None,
                extra_options={
                    "CalibStridedMinMax": chunk,
                    "TensorQuantOverrides": _wide_ends(prepared) if name in NARROW else {},
                },
                # The ranges are the same for every variant.
                calibration_cache_path=folder / f"{method}.json",
            )
        written[f"ONNX Runtime {method} {name}"] = output
    return written
