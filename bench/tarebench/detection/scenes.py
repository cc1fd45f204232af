"""Seeded scenes for a detector, each with a few garments of Fashion-MNIST."""

import gzip
from pathlib import Path

import numpy as np
from PIL import Image

from tarebench.arrays import Floats
from tarebench.files import existing

SIZE = 128
CLASSES = 10
MOST_OBJECTS = 6
_SIDES = (22, 88)
# Grey levels above this belong to the garment.
_OUTLINE = 24
# The share of the smaller of two boxes that the other may cover.
_MOST_OVERLAP = 0.15


def _read(data: Path, name: str) -> bytes:
    return gzip.decompress(existing(data / f"fashion-mnist/{name}-ubyte.gz").read_bytes())


def _crowded(box: Floats, others: Floats) -> bool:
    shared = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    smaller = np.minimum((box[2:] - box[:2]).prod(), (others[:, 2:] - others[:, :2]).prod(1))
    return bool(np.any(shared.clip(0).prod(1) > _MOST_OVERLAP * smaller))


class Scenes:
    """An endless supply, from the split `train` or `t10k`."""

    def __init__(self, data: Path, split: str, seed: int) -> None:
        images, labels = _read(data, f"{split}-images-idx3"), _read(data, f"{split}-labels-idx1")
        self._garments = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28)
        self._labels = np.frombuffer(labels, np.uint8, offset=8)
        self._random = np.random.default_rng(seed)

    def draw(self, count: int) -> tuple[Floats, Floats]:
        """Returns images, [N, 1, SIZE, SIZE] from 0 to 1, and objects, [N, MOST_OBJECTS, 5].

        An object is left, top, right, bottom and class. Unused rows hold -1.
        """
        images, objects = zip(*(self._scene() for _ in range(count)), strict=True)
        return np.stack(images)[:, np.newaxis], np.stack(objects)

    def _scene(self) -> tuple[Floats, Floats]:
        shades = Image.fromarray(self._random.integers(0, 48, (4, 4), np.uint8))
        pixels = np.array(shades.resize((SIZE, SIZE), Image.Resampling.BILINEAR))
        objects = np.full((MOST_OBJECTS, 5), -1, np.float32)
        placed = 0
        for index in self._random.integers(len(self._garments), size=MOST_OBJECTS):
            garment = self._cut_out(index)
            height, width = garment.shape
            top, left = self._random.integers([SIZE - height + 1, SIZE - width + 1])
            box = np.array([left, top, left + width, top + height], np.float32)
            if not _crowded(box, objects[:placed, :4]):
                under = pixels[top : top + height, left : left + width]
                np.maximum(under, garment, out=under)
                objects[placed] = (*box, self._labels[index])
                placed += 1
        noise = 4 * self._random.standard_normal(pixels.shape, np.float32)
        return ((pixels + noise).round().clip(0, 255) / 255).astype(np.float32), objects

    def _cut_out(self, index: int) -> np.ndarray:
        side = round(np.exp(self._random.uniform(*np.log(_SIDES))))
        whole = Image.fromarray(self._garments[index])
        garment = np.asarray(whole.resize((side, side), Image.Resampling.BILINEAR))
        rows, columns = (np.flatnonzero(garment.max(axis) > _OUTLINE) for axis in (1, 0))
        return garment[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
