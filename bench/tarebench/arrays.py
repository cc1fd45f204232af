"""Samples as NumPy arrays, stacked on axis 0."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]
# One for each input or output of a model, by its name.
Arrays = dict[str, np.ndarray]


def batches(arrays: Arrays, size: int = 1) -> Iterator[Arrays]:
    for start in range(0, len(next(iter(arrays.values()))), size):
        yield {name: array[start : start + size] for name, array in arrays.items()}


def in_calls(call: Callable[[Arrays], Arrays], inputs: Arrays, batch: int) -> Arrays:
    """Stacks the outputs of calls on `batch` samples at a time."""
    results = [call(each) for each in batches(inputs, batch)]
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def channels_first(images: np.ndarray) -> Floats:
    # A copy even of one channel, whose strides ExecuTorch would take for channels last.
    return np.moveaxis(images, -1, 1).astype(np.float32, order="C")


def first(arrays: Arrays, count: int | None) -> Arrays:
    return {name: array[:count] for name, array in arrays.items()}


def save(path: Path, arrays: Arrays) -> Path:
    np.savez(path, allow_pickle=False, **arrays)
    return path
