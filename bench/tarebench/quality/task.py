"""A model with its samples, and how its own runtime computes it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from tarebench import tool
from tarebench.arrays import Floats
from tarebench.files import kept
from tarebench.peers.onnx_runtime import open_session

# One array for each of a model's outputs, in its order, with samples on axis 0.
Outputs = list[Floats]


@dataclass
class Score:
    text: str
    meets_target: bool
    # The numbers in the text, for a suite with targets of its own.
    figures: tuple[float, ...] = ()


@dataclass
class Task:
    model: Path
    calibration: Floats
    test: Floats
    # Takes the float model's outputs on `test`, and the quantized model's.
    score: Callable[[Outputs, Outputs], Score]
    # How many of the samples a calibration at 8 bits gets, if not all.
    few: int | None = None


class FloatModel:
    """A model with one input, in LiteRT or in ONNX Runtime, on one thread."""

    def __init__(self, file: Path) -> None:
        self.litert = Interpreter(str(file), num_threads=1) if file.suffix == ".tflite" else None
        if self.litert:
            self.litert.allocate_tensors()
        else:
            self.session = open_session(file, threads=1)

    def call(self, sample: Floats) -> Outputs:
        if not self.litert:
            return list(self.session.run(None, {self.session.get_inputs()[0].name: sample[None]}))
        self.litert.set_tensor(self.litert.get_input_details()[0]["index"], sample[None])
        self.litert.invoke()
        return [self.litert.get_tensor(port["index"]) for port in self.litert.get_output_details()]

    def __call__(self, samples: Floats) -> Outputs:
        return [np.concatenate(each) for each in zip(*map(self.call, samples), strict=True)]


def kept_halves(path: Path, make: Callable[[int], Floats]) -> tuple[Floats, Floats]:
    """The samples for calibration, which are `make(0)`, and those for the test."""
    with np.load(kept(path, lambda file: np.savez(file, make(0), make(1)))) as arrays:
        return arrays["arr_0"], arrays["arr_1"]


def outputs_like(wanted: Outputs, model: Path, samples: Path) -> Outputs:
    """Runs a .tare file, and gives its outputs the shapes of the float model's."""
    file = samples.with_name("outputs.npz")
    tool.tare("run", model, "--data", samples, "-o", file)
    with np.load(file) as arrays:
        return [a.reshape(b.shape) for a, b in zip(arrays.values(), wanted, strict=True)]
