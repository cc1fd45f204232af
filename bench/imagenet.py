"""A folder of ImageNet images with a labels.csv (file,label)."""

import csv
import random
from pathlib import Path

import numpy as np
from PIL import Image

from tare_tool import Floats

_RESIZE, _CROP = 256, 224
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def list_images(folder: Path) -> list[Path]:
    with (folder / "labels.csv").open(newline="") as labels:
        return sorted(folder.resolve() / row["file"] for row in csv.DictReader(labels))


def split(images: list[Path], first: int, seed: int) -> tuple[list[Path], list[Path]]:
    """Returns `first` images drawn at random, and the rest."""
    shuffled = random.Random(seed).sample(images, len(images))
    return sorted(shuffled[:first]), sorted(shuffled[first:])


def link_into(folder: Path, images: list[Path]) -> Path:
    folder.mkdir()
    for image in images:
        (folder / image.name).symlink_to(image)
    return folder


def preprocess(images: list[Path]) -> Floats:
    """Returns the usual normalized centre crops, as NCHW."""
    return np.stack([_centre_crop(image) for image in images])


def _centre_crop(path: Path) -> Floats:
    image = Image.open(path).convert("RGB")
    width, height = (side * _RESIZE // min(image.size) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    left, top = round((width - _CROP) / 2), round((height - _CROP) / 2)
    crop = pixels[top : top + _CROP, left : left + _CROP]
    return np.ascontiguousarray(((crop / 255 - _MEAN) / _DEVIATION).transpose(2, 0, 1), np.float32)
