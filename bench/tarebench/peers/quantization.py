"""Converts between real and quantized values at a peer's inputs and outputs."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Quantization:
    """Without a scale, the tensor is not quantized, and values pass unchanged."""

    scale: float = 0
    zero_point: int = 0
    dtype: type[np.integer] = np.int8

    def quantize(self, values: np.ndarray) -> np.ndarray:
        if not self.scale:
            return values
        limits = np.iinfo(self.dtype)
        # Tare multiplies by the reciprocal, which rounds differently from a division.
        steps = np.rint(values * (1 / np.float32(self.scale))) + self.zero_point
        quantized: np.ndarray = steps.clip(limits.min, limits.max).astype(self.dtype)
        return quantized

    def dequantize(self, values: np.ndarray) -> np.ndarray:
        if not self.scale:
            return values
        return (values.astype(np.float32) - self.zero_point) * np.float32(self.scale)
