"""ONNX Runtime, as the float reference and as the quantizer to compare with."""

import statistics
import time
from pathlib import Path

import numpy as np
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

# Activations, weights, reduce_range. Without VNNI, x86 kernels with signed weights
# saturate; ONNX Runtime's remedies are 7-bit weights and unsigned ones.
_VARIANTS = {
    "s8/s8": (QuantType.QInt8, QuantType.QInt8, False),
    "s8/s8 reduce_range": (QuantType.QInt8, QuantType.QInt8, True),
    "u8/s8": (QuantType.QUInt8, QuantType.QInt8, False),
    "u8/s8 reduce_range": (QuantType.QUInt8, QuantType.QInt8, True),
    "u8/u8": (QuantType.QUInt8, QuantType.QUInt8, False),
}


class Session:
    """A model with one input and one output, on one thread."""

    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.input_name: str = self._session.get_inputs()[0].name

    def logits(self, samples: Floats) -> Floats:
        return np.concatenate([self._run(sample) for sample in samples])

    def median_ms(self, sample: Floats, seconds: float) -> float:
        """Times warm calls."""
        self._run(sample)
        durations: list[float] = []
        deadline = time.perf_counter() + seconds
        while (start := time.perf_counter()) < deadline or not durations:
            self._run(sample)
            durations.append(time.perf_counter() - start)
        return 1000 * statistics.median(durations)

    def _run(self, sample: Floats) -> Floats:
        output: Floats = self._session.run(None, {self.input_name: sample[np.newaxis]})[0]
        return output


class _Reader(CalibrationDataReader):
    def __init__(self, input_name: str, samples: Floats) -> None:
        self._feeds = ({input_name: sample[np.newaxis]} for sample in samples)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantize(model: Path, samples: Floats, method: str, folder: Path) -> dict[str, Path]:
    """Writes each variant of per-channel static quantization, and returns them by name.

    `method` names a CalibrationMethod. `folder` must not hold results for other samples.
    """
    prepared = folder / "prepared.onnx"
    quant_pre_process(model, prepared)
    input_name = Session(prepared).input_name
    written = {}
    for index, (name, (activations, weights, reduce_range)) in enumerate(_VARIANTS.items()):
        output = folder / f"{method}-{index}.onnx"
        quantize_static(
            prepared,
            output,
            _Reader(input_name, samples),
            quant_format=QuantFormat.QDQ,
            per_channel=True,
            reduce_range=reduce_range,
            activation_type=activations,
            weight_type=weights,
            calibrate_method=CalibrationMethod[method],
            # The ranges are the same for every variant.
            calibration_cache_path=folder / f"{method}.json",
        )
        written[f"ONNX Runtime {method} {name}"] = output
    return written
