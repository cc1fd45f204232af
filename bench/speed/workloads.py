"""The models that are timed, each with some samples."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import timm
import torch
from torch import nn

import imagenet
import mlperf_tiny
import tare_tool
from export_networks import NETWORKS
from speed.tflite_in_torch import TfliteModule
from tare_tool import Floats

Arrays = dict[str, np.ndarray]

SAMPLES = 32
TOKENS = 128
# Its float file, and MLPerf's own int8 file.
_TINY = {
    "anomaly": ("ad01_fp32", "ad01_int8"),
    "keywords": ("kws_float_rebuilt", "kws_ref_model"),
    "resnet8": ("pretrainedResnet", "pretrainedResnet_quant"),
    "wake_words": ("vww_96_float", "vww_96_int8"),
}
NAMES = [*_TINY, "mobilenet_v2", "mobilenet_v3_small", "resnet18", "minilm"]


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
        """The file of that name, which is written unless an earlier run left it."""
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_stem("partial-" + path.stem)
            with warnings.catch_warnings(action="ignore"):
                write(partial)
            partial.replace(path)
        return path

    def each_sample(self, channels_last: bool = False) -> Iterator[Arrays]:
        arrays = self.own_samples if channels_last else self.samples
        for i in range(SAMPLES):
            yield {name: array[i : i + 1] for name, array in arrays.items()}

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
        def write(path: Path) -> None:
            names = list(self.samples)
            torch.onnx.export(
                self.module, self.example, path, input_names=names, opset_version=17, dynamo=False
            )

        return self.kept("float.onnx", write)

    @property
    def float_file(self) -> Path:
        return self.tflite[0] if self.tflite else self.onnx

    @property
    def data(self) -> Path:
        return self.kept(
            "samples.npz", lambda path: np.savez(path, allow_pickle=False, **self.own_samples)
        )

    @property
    def tare(self) -> Path:
        recipe = "dynamic" if self.is_dynamic else "default"
        command = ("calibrate", self.float_file, "--data", self.data, "--recipe", recipe)
        return self.kept("int8.tare", lambda path: tare_tool.tare(*command, "-o", path))


class Workloads:
    def __init__(self, data: Path, work: Path, chosen: list[str]) -> None:
        self.data, self._work, self._chosen = data, work, chosen

    def among(self, names: Sequence[str]) -> Iterator[tuple[str, Workload]]:
        """Those of the names that the user chose."""
        return ((name, self._make(name)) for name in names if name in self._chosen)

    def trivial(self) -> Workload:
        """Its time is that of a call from Python."""
        samples = np.random.default_rng(0).random((SAMPLES, 4), np.float32)
        return Workload(self._work / "trivial", nn.Linear(4, 4).eval(), {"x": samples})

    def images(self, count: int) -> Floats:
        """The first ones repeat if there are too few."""
        files = imagenet.list_images(self.data / "imagenet500")
        return imagenet.preprocess((files * count)[:count])

    def _make(self, name: str) -> Workload:
        folder = self._work / name
        if name == "minilm":
            return _minilm(folder)
        if name not in _TINY:
            module = timm.create_model(NETWORKS[name].source, pretrained=True)
            return Workload(folder, module.eval(), {"x": self.images(SAMPLES)})
        source, int8 = (self.data / f"mlperf_tiny/{stem}.tflite" for stem in _TINY[name])
        (task,) = (task for task in mlperf_tiny.tasks(self.data) if task.model == source.stem)
        samples = np.moveaxis(task.calibration[:SAMPLES], -1, 1).astype(np.float32, order="C")
        return Workload(folder, TfliteModule(source).eval(), {"x": samples}, (source, int8))


def _minilm(folder: Path) -> Workload:
    # These take seconds to import.
    import transformers

    import transformer_models
    from export_transformers import MINILM

    text = topics["assignment"]
    passages = [text[100 * i :] for i in range(SAMPLES)]
    tokens = transformers.AutoTokenizer.from_pretrained(MINILM)(
        passages, padding="max_length", max_length=TOKENS, truncation=True, return_tensors="np"
    )
    model = transformer_models.sentence_embedder(transformers.AutoModel.from_pretrained(MINILM))
    samples = {name: tokens[name] for name in model.inputs}
    return Workload(folder, model.module.eval(), samples, is_dynamic=True)
