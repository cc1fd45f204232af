"""Detectors, landmarks, segmentation, classifiers and an embedding."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tarebench import scores
from tarebench.arrays import Floats
from tarebench.data import centre_crops, imagenet_files, imagenet_labels
from tarebench.models import imagenet
from tarebench.models.published import MODELS
from tarebench.quality import people
from tarebench.quality.people import FACES, PALMS, Detector, Square, around, choose, find
from tarebench.quality.task import FloatModel, Outputs, Score, Task, kept_halves

_FEW = 96


def _detections(wanted: np.ndarray, found: np.ndarray) -> Score:
    """Both have a class for each anchor or query, or -1."""
    count = np.sum(wanted >= 0)
    kept = np.sum((wanted >= 0) & (found == wanted)) / count
    new = np.sum((found >= 0) & (found != wanted)) / count
    text = f"{kept:.1%} of {count} kept, {new:.1%} new"
    return Score(text, kept >= 0.95 and new <= 0.05, (100 * kept, 100 * new))


def _detector(detector: Detector, data: Path, work: Path) -> Task:
    def make(half: int) -> Floats:
        squares = around(find(detector, data, work, half), zoom=(2, 6))
        return choose(map(detector.read, squares), lambda _: True, half)

    def score(wanted: Outputs, found: Outputs) -> Score:
        return _detections(*(np.where(each[1] > 0, 0, -1) for each in (wanted, found)))

    halves = kept_halves(work / f"{detector.name}.crops.npz", make)
    return Task(people.mediapipe(detector.name, work), *halves, score, _FEW)


def _landmark_error(points: int, most: float, wanted: Outputs, found: Outputs) -> Score:
    errors = (wanted[0] - found[0]).reshape(len(wanted[0]), points, -1)[..., :2]
    error = np.linalg.norm(errors, axis=-1).mean()
    return Score(f"{error:.2f} pixels", bool(error <= most), (float(error),))


def _crops(
    name: str,
    size: int,
    squares: Callable[[int], Iterator[Square]],
    suits: Callable[[Outputs], bool],
    work: Path,
) -> tuple[Path, Floats, Floats]:
    """The model, and the crops in which it sees what it is for."""
    file = people.mediapipe(name, work)
    model = FloatModel(file)

    def make(half: int) -> Floats:
        crops = (square.pixels(size) for square in squares(half))
        return choose(crops, lambda crop: suits(model.call(crop)), half)

    return file, *kept_halves(work / f"{name}.crops.npz", make)


def face_mesh(data: Path, work: Path) -> Task:
    def squares(half: int) -> Iterator[Square]:
        return around(find(FACES, data, work, half), (1.4, 1.7))

    crops = _crops("face_landmark", 192, squares, lambda out: out[1].item() > 0, work)
    return Task(*crops, partial(_landmark_error, 468, 0.75), _FEW)


def hand(data: Path, work: Path) -> Task:
    def squares(half: int) -> Iterator[Square]:
        return around(find(PALMS, data, work, half), (2.3, 2.9), upright=True, down=-0.19)

    crops = _crops("hand_landmark_lite", 224, squares, lambda out: out[1].item() > 0.5, work)
    return Task(*crops, partial(_landmark_error, 21, 1), _FEW)


def pose(data: Path, work: Path) -> Task:
    def squares(half: int) -> Iterator[Square]:
        return around(find(FACES, data, work, half), (7, 12), down=0.28)

    crops = _crops("pose_landmark_full", 256, squares, lambda out: out[1].item() > 0.5, work)
    return Task(*crops, partial(_landmark_error, 39, 2), _FEW)


def selfie(data: Path, work: Path) -> Task:
    def squares(half: int) -> Iterator[Square]:
        return around(find(FACES, data, work, half), (2.5, 5), down=0.15)

    def score(wanted: Outputs, found: Outputs) -> Score:
        a, b = (each[0].reshape(len(each[0]), -1) > 0.5 for each in (wanted, found))
        iou = np.mean((a & b).sum(1) / (a | b).sum(1))
        return Score(f"IoU {iou:.3f}", bool(iou >= 0.97), (float(iou),))

    crops = _crops("selfie_segmentation", 256, squares, lambda out: out[0].mean() > 0.1, work)
    return Task(*crops, score, _FEW)


def classifier(name: str, data: Path, work: Path, samples: int = 100) -> Task:
    calibration, test = imagenet_files(data, samples)
    labels = np.array([imagenet_labels(data)[file] for file in test])

    def score(wanted: Outputs, found: Outputs) -> Score:
        agreement = scores.agreement(wanted[0], found[0])
        gain = 100 * (scores.top1(labels, found[0]) - scores.top1(labels, wanted[0]))
        text = f"{agreement:.2%} agreement, top-1 {gain:+.2f}"
        return Score(text, agreement >= 0.95 and round(gain, 6) >= -1, (gain, 100 * agreement))

    file = imagenet.onnx_file(name, work)
    return Task(file, centre_crops(calibration), centre_crops(test), score)


def dinov2(data: Path, work: Path) -> Task:
    def score(wanted: Outputs, found: Outputs) -> Score:
        a, b = (each[0] / np.linalg.norm(each[0], axis=1)[:, None] for each in (wanted, found))
        cosine = (a * b).sum(1).mean()
        return Score(f"cosine {cosine:.4f}", bool(cosine >= 0.995))

    calibration, test = imagenet_files(data, 64)
    file = MODELS["dinov2/dynamo"].fetch(work)
    return Task(file, centre_crops(calibration), centre_crops(test[::6]), score)


def detr(data: Path, work: Path) -> Task:
    def read(files: list[Path]) -> Floats:
        crops = torch.from_numpy(centre_crops(files))
        return np.asarray(torch.nn.functional.interpolate(crops, (256, 320), mode="bilinear"))

    def classes(logits: Floats) -> np.ndarray:
        # The last class means no object.
        shares = torch.from_numpy(logits).softmax(-1)[..., :-1].numpy()
        return np.where(shares.max(-1) > 0.7, shares.argmax(-1), -1)

    def score(wanted: Outputs, found: Outputs) -> Score:
        return _detections(classes(wanted[0]), classes(found[0]))

    calibration, test = imagenet_files(data, 64)
    return Task(MODELS["detr/dynamo"].fetch(work), read(calibration), read(test[::4]), score)


TASKS: dict[str, Callable[[Path, Path], Task]] = {
    "blazeface": partial(_detector, FACES),
    "palm": partial(_detector, PALMS),
    "detr": detr,
    "selfie": selfie,
    "face_mesh": face_mesh,
    "hand": hand,
    "pose": pose,
    **{name: partial(classifier, name) for name in imagenet.NETWORKS},
    "dinov2": dinov2,
}
