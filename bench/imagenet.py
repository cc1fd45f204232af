"""A folder of ImageNet images with a labels.csv (file,label)."""

import csv
import random
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tare_tool import Floats

LETTERBOX = 640
_RESIZE, _CROP = 256, 224
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def read_labels(folder: Path) -> dict[Path, int]:
    listing = folder / "labels.csv"
    if not listing.is_file():
        sys.exit(f"{listing} does not exist; docs/measurements.md describes the data folder")
    with listing.open(newline="") as rows:
        return {folder.resolve() / row["file"]: int(row["label"]) for row in csv.DictReader(rows)}


def list_images(folder: Path) -> list[Path]:
    return sorted(read_labels(folder))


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


def letterbox(images: list[Path]) -> Floats:
    """Returns the whole images on grey squares, from 0 to 1, as NCHW."""
    squares = [
        ImageOps.pad(Image.open(path).convert("RGB"), (LETTERBOX,) * 2, color=(114,) * 3)
        for path in images
    ]
    return np.ascontiguousarray(np.stack(squares).transpose(0, 3, 1, 2) / 255, np.float32)


def _centre_crop(path: Path) -> Floats:
    image = Image.open(path).convert("RGB")
    width, height = (side * _RESIZE // min(image.size) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    left, top = round((width - _CROP) / 2), round((height - _CROP) / 2)
    crop = pixels[top : top + _CROP, left : left + _CROP]
    return np.ascontiguousarray(((crop / 255 - _MEAN) / _DEVIATION).transpose(2, 0, 1), np.float32)
