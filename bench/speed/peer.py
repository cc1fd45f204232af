"""What the latency benchmark asks of an engine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from speed.workloads import Arrays, Workload
from tare_tool import Floats


@dataclass
class Grid:
    """Of an input or an output. One without a scale is not quantized."""

    scale: float = 0
    zero_point: int = 0
    dtype: type[np.integer] = np.int8

    def encode(self, values: np.ndarray) -> np.ndarray:
        if not self.scale:
            return values
        limits = np.iinfo(self.dtype)
        steps = np.rint(values / self.scale) + self.zero_point
        codes: np.ndarray = steps.clip(limits.min, limits.max).astype(self.dtype)
        return codes

    def decode(self, codes: np.ndarray) -> Floats:
        values: Floats = (codes.astype(np.float32) - self.zero_point) * (self.scale or 1)
        return values


@dataclass
class Contender:
    """One way to run a model on a peer."""

    variant: str
    # Gives the real outputs for a sample.
    run: Callable[[Arrays], Floats]
    # Runs the last sample again, with no more Python than it takes.
    repeat: Callable[[], object]
    channels_last: bool = False


Peer = Callable[[Workload, int], Iterator[Contender]]
