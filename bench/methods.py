"""Measures what each method of calibration adds, beside Sony's MCT and ONNX Runtime."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray

import agreement
import imagenet
import onnx_runtime
import resnet8_torch
import sony_mct
import tables
import tare_tool
from tare_tool import Floats

_NOTHING = "calibration.equalization = false\ncalibration.bias_correction = false\n"
# Each adds to the one before, and the last judges them all.
RECIPES = {
    "Min-max ranges": _NOTHING + "weights.observer = 'minmax'\nactivations.observer = 'minmax'",
    "+ MSE ranges": _NOTHING,
    "+ bias correction": "calibration.equalization = false",
    "+ equalization (default)": "",
    "+ scale search": "calibration.scale_search = true",
    "+ GPTQ": "calibration = { scale_search = true, gptq = true }",
    "+ reconstruction (best)": "extends = 'best'",
}
PARTS = ("tare", "onnxruntime", "mct")


@dataclass
class Task:
    onnx: Path
    in_torch: Callable[[], torch.nn.Module]
    samples: Floats
    inputs: Floats
    labels: NDArray[np.int64]


def resnet8(data: Path) -> Task:
    def read(name: str) -> tuple[Floats, NDArray[np.int64]]:
        with np.load(data / f"cifar10/{name}.npz") as arrays:
            images = arrays["images"].transpose(0, 3, 1, 2)
            return np.ascontiguousarray(images, np.float32), arrays["labels"]

    model = data / "mlperf_tiny/resnet8.onnx"
    samples = np.random.default_rng(0).permutation(read("train")[0])[:1024]
    return Task(model, partial(resnet8_torch.load, model), samples, *read("test"))


def resnet18(data: Path, model: Path) -> Task:
    labels = imagenet.read_labels(data / "imagenet500")
    calibration, scoring = imagenet.split(sorted(labels), 100, seed=0)
    return Task(
        model,
        lambda: timm.create_model("resnet18.a1_in1k", pretrained=True).eval(),
        imagenet.preprocess(calibration),
        imagenet.preprocess(scoring),
        np.array([labels[image] for image in scoring]),
    )


def with_tare(task: Task, recipe: str, widths: str, scratch: Path) -> Floats:
    (scratch / "recipe.toml").write_text(recipe)
    tare_tool.tare(
        *("calibrate", task.onnx, "--data", scratch / "samples.npy", "-o", scratch / "model.tare"),
        *("--recipe", scratch / "recipe.toml", "--samples", len(task.samples)),
        *("--weight-bits", widths[1], "--activation-bits", widths[3]),
    )
    return tare_tool.logits(scratch / "model.tare", scratch / "inputs.npy", "runtime")


def with_onnx_runtime(task: Task, method: str, scratch: Path) -> Floats:
    written = onnx_runtime.quantize(task.onnx, task.samples, method, scratch, onnx_runtime.NARROW)
    (model,) = written.values()
    return onnx_runtime.Session(model).logits(task.inputs)


def with_mct(task: Task, epochs: int) -> Floats:
    # At ImageNet's size, its estimate takes most of an hour on a core.
    hessian = task.samples.shape[-1] < 224
    return sony_mct.logits(task.in_torch(), task.samples, task.inputs, 4, epochs, hessian)


def quantizers(
    task: Task, arguments: argparse.Namespace, scratch: Path
) -> Iterator[tuple[str, str, Callable[[], Floats]]]:
    for widths in arguments.widths if "tare" in arguments.parts else ():
        for name, recipe in RECIPES.items():
            yield name, widths, partial(with_tare, task, recipe, widths, scratch)
    for method in onnx_runtime.METHODS if "onnxruntime" in arguments.parts else ():
        yield f"ONNX Runtime, {method}", "W4A8", partial(with_onnx_runtime, task, method, scratch)
    for epochs in (0, arguments.mct_epochs) if "mct" in arguments.parts else ():
        yield f"MCT, {epochs} epochs", "W4A8", partial(with_mct, task, epochs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder of docs/measurements.md")
    parser.add_argument("--resnet18", type=Path, help="measure this export, and not ResNet-8")
    parser.add_argument("--widths", nargs="+", choices=("W4A8", "W4A4", "W2A4"), default=["W4A8"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--mct-epochs", type=int, default=20, help="of its learned rounding")
    arguments = parser.parse_args()

    tare_tool.build()
    data = arguments.data
    task = resnet18(data, arguments.resnet18) if arguments.resnet18 else resnet8(data)
    reference = onnx_runtime.Session(task.onnx).logits(task.inputs)
    print(f"float: {np.mean(reference.argmax(1) == task.labels):.2%}")
    tables.print_head("Quantizer", "Widths", "Top-1", "Agreement", "SQNR", "Time, with scoring")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        np.save(scratch / "samples.npy", task.samples)
        np.save(scratch / "inputs.npy", task.inputs)
        for name, widths, run in quantizers(task, arguments, scratch):
            start = time.perf_counter()
            logits = run()
            tables.print_row(
                name,
                widths,
                f"{np.mean(logits.argmax(1) == task.labels):.2%}",
                f"{agreement.top1(reference, logits):.2%}",
                f"{agreement.sqnr_db(reference, logits):.1f} dB",
                f"{time.perf_counter() - start:.0f} s",
            )


if __name__ == "__main__":
    main()
