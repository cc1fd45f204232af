"""Exports well-known networks to ONNX with both of PyTorch's exporters.

A network has timm's pretrained weights if the hub serves them, and seeded random ones otherwise.
Files that exist are kept: delete one to export that network again.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import timm
import torch
from torch import nn

import imagenet
import torch_export
from tare_tool import Floats
from unet import UNet
from yolo import Detector

RANDOM = "random"
_STATISTICS_IMAGES = 16


@dataclass
class Network:
    # timm's name for it, or what builds it.
    source: str | Callable[[], nn.Module]
    # Tare's preset, and its like in Python.
    preset: str = "imagenet"
    preprocess: Callable[[list[Path]], Floats] = imagenet.preprocess


NETWORKS = {
    "mobilenet_v2": Network("mobilenetv2_100.ra_in1k"),
    "mobilenet_v3_small": Network("mobilenetv3_small_100.lamb_in1k"),
    "efficientnet_b0": Network("efficientnet_b0.ra_in1k"),
    "resnet18": Network("resnet18.a1_in1k"),
    "resnet50": Network("resnet50.a1_in1k"),
    "unet": Network(lambda: UNet(classes=4)),
    "yolov8n": Network(
        lambda: Detector(3, imagenet.LETTERBOX, classes=80, width=16), "yolo", imagenet.letterbox
    ),
}


def _randomize_norms(model: nn.Module, samples: Floats) -> None:
    """Gives each batch norm the samples' statistics, so that signals neither die nor explode."""
    for norm in model.modules():
        if isinstance(norm, nn.BatchNorm2d):
            nn.init.uniform_(norm.weight, 0.5, 1)
            nn.init.normal_(norm.bias, 0.5, 0.25)
            norm.momentum = 1
    with torch.no_grad():
        model.train()(torch.from_numpy(samples))


def _build(network: Network, samples: Floats) -> tuple[nn.Module, str]:
    """Returns the model, and where its weights are from."""
    torch.manual_seed(0)
    if isinstance(network.source, str):
        try:
            return timm.create_model(network.source, pretrained=True), f"timm/{network.source}"
        except OSError as error:
            print(f"no timm/{network.source}, so its weights are random: {error}", file=sys.stderr)
        torch.manual_seed(0)
        model = timm.create_model(network.source)
    else:
        model = network.source()
    _randomize_norms(model, samples)
    return model, RANDOM


def export(name: str, images: list[Path], work: Path) -> dict[str, Path]:
    """Returns each exporter's file, whose description says where the weights are from."""
    files = {exporter: work / f"{name}.{exporter}.onnx" for exporter in torch_export.EXPORTERS}
    if not all(file.is_file() for file in files.values()):
        network = NETWORKS[name]
        samples = network.preprocess(imagenet.split(images, _STATISTICS_IMAGES, seed=0)[0])
        model, weights = _build(network, samples)
        for exporter, file in files.items():
            torch_export.export(model, samples.shape[1:], exporter, file, weights)
    return files


def add_arguments(parser: argparse.ArgumentParser, default: list[str]) -> None:
    parser.add_argument("data", type=Path, help="a folder that holds imagenet500/")
    parser.add_argument("work", type=Path, help="the folder that keeps the exported files")
    parser.add_argument("--models", nargs="+", choices=NETWORKS, default=default)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser, list(NETWORKS))
    args = parser.parse_args()
    images = imagenet.list_images(args.data / "imagenet500")
    for name in args.models:
        for file in export(name, images, args.work).values():
            print(f"{file}: {torch_export.description_of(file)} weights", flush=True)


if __name__ == "__main__":
    main()
