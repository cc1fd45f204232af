"""Turns a detector's output into boxes, and compares two sets of them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchvision import ops

from tarebench.arrays import Floats

CONFIDENCE = 0.25
SUPPRESSION_IOU = 0.7
MATCH_IOU = 0.5


def detect(output: Floats) -> list[Tensor]:
    """Returns each image's rows of left, top, right, bottom and class, the most confident first."""
    found = []
    for anchors in torch.tensor(output).transpose(1, 2):
        confident = anchors[anchors[:, 4:].amax(1) > CONFIDENCE]
        scores, classes = confident[:, 4:].max(1)
        boxes = ops.box_convert(confident[:, :4], "cxcywh", "xyxy")
        kept = ops.batched_nms(boxes, scores, classes, SUPPRESSION_IOU)
        found.append(torch.column_stack([boxes, classes])[kept])
    return found


def truth(objects: Floats) -> list[Tensor]:
    """Returns the objects of `Scenes.draw` in the form that `detect` gives."""
    return [rows[rows[:, 4] >= 0] for rows in torch.tensor(objects)]


@dataclass
class Matches:
    wanted: int
    found: int
    # One for each matched pair.
    ious: list[float]

    @property
    def recall(self) -> float:
        return len(self.ious) / max(self.wanted, 1)

    @property
    def precision(self) -> float:
        return len(self.ious) / max(self.found, 1)

    @property
    def extra(self) -> int:
        return self.found - len(self.ious)

    @property
    def mean_iou(self) -> float:
        return sum(self.ious) / max(len(self.ious), 1)


def match(wanted: list[Tensor], found: list[Tensor]) -> Matches:
    """Pairs each image's boxes of the same class one to one, the closest first."""
    ious = []
    for ours, theirs in zip(wanted, found, strict=True):
        same_class = ours[:, 4, None] == theirs[:, 4]
        overlaps = ops.box_iou(ours[:, :4], theirs[:, :4]).nan_to_num() * same_class
        while overlaps.numel() > 0 and overlaps.max() >= MATCH_IOU:
            row, column = divmod(int(overlaps.argmax()), len(theirs))
            ious.append(float(overlaps[row, column]))
            overlaps[row, :] = overlaps[:, column] = 0
    return Matches(sum(map(len, wanted)), sum(map(len, found)), ious)
