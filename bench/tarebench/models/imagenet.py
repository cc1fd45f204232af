"""ImageNet classifiers with timm's pretrained weights."""

from pathlib import Path

import timm
from torch import nn

from tarebench.files import kept
from tarebench.models.export import export, image_model

NETWORKS = {
    "mobilenet_v2": "mobilenetv2_100.ra_in1k",
    "mobilenet_v3_small": "mobilenetv3_small_100.lamb_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
}


def load(name: str) -> nn.Module:
    return timm.create_model(NETWORKS[name], pretrained=True).eval()


def onnx_file(name: str, work: Path, exporter: str = "dynamo") -> Path:
    return kept(
        work / f"{name}.{exporter}.onnx",
        lambda path: export(image_model(load(name), (3, 224, 224)), exporter, path),
    )
