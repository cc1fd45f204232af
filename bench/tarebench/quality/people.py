"""Pictures of faces, hands and people, which MediaPipe's float models find in photographs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from tarebench.arrays import Floats
from tarebench.data import imagenet_labels
from tarebench.models.published import MODELS
from tarebench.quality.task import FloatModel

# To calibrate or train on, and for the test. The two share no photograph.
COUNTS = (250, 200)


@dataclass(frozen=True)
class Square:
    """A part of a photograph, in its pixels."""

    photograph: Path
    x: float
    y: float
    side: float
    angle: float = 0

    def pixels(self, size: int) -> Floats:
        """From 0 to 1."""
        step = self.side / size
        cos, sin = step * math.cos(self.angle), step * math.sin(self.angle)
        left, top = self.x - (cos - sin) * size / 2, self.y - (sin + cos) * size / 2
        matrix = (cos, -sin, left, sin, cos, top)
        picture = _open(self.photograph).transform(
            (size, size), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return np.asarray(picture, np.float32) / np.float32(255)


@dataclass(frozen=True)
class Detector:
    name: str
    size: int
    # The cells along a side, and the anchors in each, of its feature maps.
    maps: tuple[tuple[int, int], ...]
    # Its input runs from this to 1.
    black: int

    def read(self, square: Square) -> Floats:
        return square.pixels(self.size) * np.float32(1 - self.black) + np.float32(self.black)


FACES = Detector("face_detection_short_range", 128, ((16, 2), (8, 6)), -1)
PALMS = Detector("palm_detection_lite", 192, ((24, 2), (12, 6)), 0)


@cache
def _open(photograph: Path) -> Image.Image:
    return Image.open(photograph).convert("RGB")


def mediapipe(name: str, work: Path) -> Path:
    return MODELS[f"mediapipe/{name}.tflite"].fetch(work)


def _windows(photograph: Path) -> Iterator[Square]:
    width, height = _open(photograph).size
    yield Square(photograph, width / 2, height / 2, max(width, height))
    for x in (1, 2):
        for y in (1, 2):
            yield Square(photograph, width * x / 3, height * y / 3, min(width, height) * 0.6)


@cache
def find(detector: Detector, data: Path, work: Path, half: int) -> list[Square]:
    """The surest detection in each photograph that has one, upright by its keypoints 0 and 2."""
    model = FloatModel(mediapipe(detector.name, work))
    anchors = [
        ((x + 0.5) / cells - 0.5, (y + 0.5) / cells - 0.5)
        for cells, count in detector.maps
        for y, x, _ in np.ndindex(cells, cells, count)
    ]
    found = []
    for photograph in sorted(imagenet_labels(data))[half::2]:
        results = [(model.call(detector.read(each)), each) for each in _windows(photograph)]
        (boxes, logits), window = max(results, key=lambda result: float(result[0][1].max()))
        if logits.max() > 0:
            box = boxes[0, logits.argmax()] * window.side / detector.size
            x, y = np.multiply(anchors[logits.argmax()], window.side) + box[:2]
            angle = math.atan2(box[8] - box[4], box[5] - box[9])
            found.append(Square(photograph, window.x + x, window.y + y, box[2], angle))
    return found


def around(
    found: list[Square], zoom: tuple[float, float], upright: bool = False, down: float = 0
) -> Iterator[Square]:
    """Larger squares about those, at random. Each is moved `down` by that share of its side."""
    random = np.random.default_rng(0)
    for square in found * 200:
        side = square.side * random.uniform(*zoom)
        angle = (square.angle if upright else 0) + random.normal(0, 0.1)
        across, along = random.normal((0, down), 0.04) * side
        x = square.x + across * math.cos(angle) - along * math.sin(angle)
        y = square.y + across * math.sin(angle) + along * math.cos(angle)
        yield Square(square.photograph, x, y, side, angle)


def choose(samples: Iterator[Floats], suits: Callable[[Floats], bool], half: int) -> Floats:
    chosen = zip(range(COUNTS[half]), filter(suits, samples), strict=False)
    return np.stack([sample for _, sample in chosen])
