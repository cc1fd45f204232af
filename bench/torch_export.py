"""Exports a PyTorch model to ONNX, with a symbolic batch."""

from pathlib import Path

import onnx
import torch
from torch import nn

EXPORTERS = ("dynamo", "torchscript")


def export(
    model: nn.Module, shape: tuple[int, ...], exporter: str, path: Path, description: str
) -> None:
    """`shape` is one sample's. The file appears whole or not at all, so it can serve as a cache."""
    batch = {0: "batch"}
    options = (
        {"dynamo": True, "dynamic_shapes": (batch,)}
        if exporter == "dynamo"
        else {"dynamo": False, "dynamic_axes": {"image": batch, "output": batch}}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.onnx.export(
        model.eval(),
        (torch.zeros(2, *shape),),
        partial,
        input_names=["image"],
        output_names=["output"],
        opset_version=18,
        external_data=False,
        verbose=False,
        **options,
    )
    exported = onnx.load(partial)
    exported.doc_string = description
    onnx.save(exported, partial)
    partial.replace(path)


def description_of(path: Path) -> str:
    return str(onnx.load(path).doc_string)
