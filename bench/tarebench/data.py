"""Reads the data folder that docs/benchmarks.md describes."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tarebench.arrays import Floats, Labels, channels_first
from tarebench.files import existing

# The float file of each MLPerf Tiny model, and MLPerf's own int8 file.
TINY = {
    "anomaly": ("ad01_fp32", "ad01_int8"),
    "keywords": ("kws_float_rebuilt", "kws_ref_model"),
    "resnet8": ("pretrainedResnet", "pretrainedResnet_quant"),
    "wake_words": ("vww_96_float", "vww_96_int8"),
}
_TINY_SAMPLES = 500
_RESIZE, _CROP = 256, 224
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


@dataclass
class Split:
    calibration: Floats
    test: Floats
    # Of the test samples.
    labels: Labels | None = None


def resnet8(data: Path) -> Path:
    return existing(data / "mlperf_tiny/resnet8.onnx")


def cifar_file(data: Path, part: str) -> Path:
    return existing(data / f"cifar10/{part}.npz")


def cifar(data: Path, part: str, limit: int | None = None) -> tuple[Floats, Labels]:
    """The images are NHWC, from 0 to 255."""
    with np.load(cifar_file(data, part)) as arrays:
        return arrays["images"][:limit].astype(np.float32), arrays["labels"][:limit]


def tiny_files(data: Path, name: str) -> tuple[Path, Path]:
    source, int8 = (existing(data / f"mlperf_tiny/{stem}.tflite") for stem in TINY[name])
    return source, int8


def tiny_split(data: Path, name: str) -> Split:
    """A model without data of its own gets unlabelled inputs of the right size and range."""
    if name == "anomaly":
        decibels = np.random.default_rng(0).normal(-30, 10, (2, _TINY_SAMPLES, 640))
        return Split(*decibels.astype(np.float32))
    if name == "keywords":
        with np.load(existing(data / "kws/test.npz")) as speech:
            first, rest = np.split(speech["features"], [_TINY_SAMPLES])
            return Split(first, rest, speech["labels"][_TINY_SAMPLES:])
    (train, _), (test, labels) = cifar(data, "train"), cifar(data, "test")
    if name == "resnet8":
        return Split(train, test, labels)
    enlarged = (part[:_TINY_SAMPLES].repeat(3, 1).repeat(3, 2) for part in (train, test))
    first, rest = (part / np.float32(255) for part in enlarged)
    return Split(first, rest)


def imagenet_labels(data: Path) -> dict[Path, int]:
    listing = existing(data / "imagenet500/labels.csv")
    with listing.open(newline="") as rows:
        return {listing.parent / row["file"]: int(row["label"]) for row in csv.DictReader(rows)}


def imagenet_files(data: Path, first: int) -> tuple[list[Path], list[Path]]:
    """Returns `first` images drawn at random, and the rest."""
    images = sorted(imagenet_labels(data))
    shuffled = random.Random(0).sample(images, len(images))
    return sorted(shuffled[:first]), sorted(shuffled[first:])


def centre_crops(images: list[Path]) -> Floats:
    """ImageNet's usual preprocessing, to NCHW."""
    return channels_first((np.stack([_crop(path) for path in images]) / 255 - _MEAN) / _DEVIATION)


def _crop(path: Path) -> Floats:
    image = Image.open(path).convert("RGB")
    width, height = (side * _RESIZE // min(image.size) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    left, top = round((width - _CROP) / 2), round((height - _CROP) / 2)
    return pixels[top : top + _CROP, left : left + _CROP]
