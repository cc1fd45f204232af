"""The models that are timed, each with some samples."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch
from torch import nn

from tarebench import arguments, arrays, data, files, tool
from tarebench.arrays import Arrays, Floats
from tarebench.models import imagenet
from tarebench.models.export import Exportable, export
from tarebench.models.tflite import TfliteModule
from tarebench.timing import turns

SAMPLES = 32
TOKENS = 128
STATIC = [*data.TINY, "mobilenet_v2", "mobilenet_v3_small", "resnet18"]
NAMES = [*STATIC, "minilm"]


@dataclass
class Workload:
    folder: Path
    module: nn.Module
    # As the module takes them, with samples on axis 0.
    samples: Arrays
    # The float file and its makers' int8 one, if it is not from PyTorch. These take NHWC.
    tflite: tuple[Path, Path] | None = None
    # Whether activations are quantized at run time, as is usual for a transformer.
    is_dynamic: bool = False

    def kept(self, name: str, write: Callable[[Path], object]) -> Path:
        return files.kept(self.folder / name, write)

    def each_sample(self, channels_last: bool = False) -> Iterator[Arrays]:
        return arrays.batches(self.own_samples if channels_last else self.samples)

    @cached_property
    def own_samples(self) -> Arrays:
        """As the float file takes them."""
        return {
            name: np.moveaxis(array, 1, -1).copy() if self.tflite else array
            for name, array in self.samples.items()
        }

    @cached_property
    def example(self) -> tuple[torch.Tensor, ...]:
        return tuple(torch.from_numpy(array[:1]) for array in self.samples.values())

    @cached_property
    def float_outputs(self) -> Floats:
        def write(path: Path) -> None:
            with torch.no_grad():
                np.save(path, self.module(*map(torch.from_numpy, self.samples.values())).numpy())

        outputs: Floats = np.load(self.kept("float.npy", write))
        return outputs

    @property
    def onnx(self) -> Path:
        examples = zip(self.samples, self.example, strict=True)
        model = Exportable(self.module, {name: (each, {}) for name, each in examples}, ["y"])
        return self.kept("float.onnx", lambda path: export(model, "torchscript", path))

    @property
    def float_file(self) -> Path:
        return self.tflite[0] if self.tflite else self.onnx

    @property
    def data(self) -> Path:
        return self.kept("samples.npz", lambda path: arrays.save(path, self.own_samples))

    @property
    def tare(self) -> Path:
        recipe = "dynamic" if self.is_dynamic else "int8"
        command = ("calibrate", self.float_file, "--data", self.data, "--recipe", recipe)
        return self.kept("int8.tare", lambda path: tool.tare(*command, "-o", path))

    def exported(self, suffix: str) -> Path:
        return self.kept(f"int8{suffix}", lambda path: tool.tare("export", self.tare, "-o", path))


def add_arguments(parser: ArgumentParser, names: Iterable[str]) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", names)
    turns.add_rounds(parser)


def trivial(work: Path) -> Workload:
    """Its time is that of a call from Python."""
    samples = np.random.default_rng(0).random((SAMPLES, 4), np.float32)
    return Workload(work / "trivial", nn.Linear(4, 4).eval(), {"x": samples})


def images(data_folder: Path, count: int) -> Floats:
    """The first ones repeat if there are too few."""
    return data.centre_crops((sorted(data.imagenet_labels(data_folder)) * count)[:count])


def load(name: str, data_folder: Path, work: Path) -> Workload:
    folder = work / name
    if name == "minilm":
        # It takes seconds to import.
        from tarebench.models import pretrained

        passages = [topics["assignment"][100 * i :] for i in range(SAMPLES)]
        tokens = pretrained.tokenize(name, passages, TOKENS)
        return Workload(folder, pretrained.load(name).module.eval(), tokens, is_dynamic=True)
    if name not in data.TINY:
        return Workload(folder, imagenet.load(name), {"x": images(data_folder, SAMPLES)})
    tflite = data.tiny_files(data_folder, name)
    samples = arrays.channels_first(data.tiny_split(data_folder, name).calibration[:SAMPLES])
    return Workload(folder, TfliteModule(tflite[0]).eval(), {"x": samples}, tflite)
