"""Exports a PyTorch model to ONNX, with either of PyTorch's exporters."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

EXPORTERS = ("dynamo", "torchscript")

# For each axis of a tensor that has a name.
Axes = dict[int, str]


@dataclass
class Exportable:
    # If an axis has a name, its `forward` must take `*inputs`.
    module: nn.Module
    # An example of each input, and its named axes.
    inputs: dict[str, tuple[Tensor, Axes]]
    outputs: list[str]


class _Variadic(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs)


def image_model(model: nn.Module, shape: tuple[int, ...]) -> Exportable:
    """`shape` is one image's."""
    inputs = {"image": (torch.zeros(2, *shape), {0: "batch"})}
    return Exportable(_Variadic(model), inputs, ["output"])


def export(model: Exportable, exporter: str, file: Path) -> None:
    """`exporter` is "dynamo" or "torchscript"."""
    axes = {name: named for name, (_, named) in model.inputs.items()}
    shapes: dict[str, Any] = {"dynamic_axes": axes, "opset_version": 17}
    if exporter == "dynamo":
        shapes = {"dynamic_shapes": (tuple(axes.values()),), "external_data": False}
    file.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.module.eval(),
            tuple(example for example, _ in model.inputs.values()),
            file,
            input_names=list(model.inputs),
            output_names=model.outputs,
            dynamo=exporter == "dynamo",
            verbose=False,
            **shapes,
        )
