"""Trains a narrow YOLOv8-shaped detector."""

import sys

import torch
from torch import Tensor
from torch.nn import functional
from torchvision import ops

from tarebench.detection import scenes
from tarebench.detection.yolo import BINS, Detector

WIDTH = 8
BATCH_SIZE = 16
PEAK_LEARNING_RATE = 0.005
# A level answers for objects whose longer side is this many of its strides.
LEVEL_SIDES = (2, 5)
# Its anchors do so within this many strides of the object's centre.
CENTRE_RADIUS = 1.5
IOU_WEIGHT, DISTRIBUTION_WEIGHT = 2.5, 0.5


def assign(model: Detector, objects: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the image, anchor and object of each anchor that has one: the smallest it suits."""
    # All are [N, objects, 2, anchors], in strides.
    first, last = (objects[..., :4, None] / model.strides).chunk(2, dim=2)
    inside = (first < model.centres) & (model.centres < last)
    central = ((first + last) / 2 - model.centres).abs() < CENTRE_RADIUS
    side = (last - first).amax(2)
    suits = (inside & central).all(2) & (side >= LEVEL_SIDES[0]) & (side <= LEVEL_SIDES[1])
    smallest = side.where(suits, torch.inf).argmin(1)
    image, anchor = suits.any(1).nonzero(as_tuple=True)
    return image, anchor, objects[image, smallest[image, anchor]]


def loss(model: Detector, images: Tensor, objects: Tensor) -> Tensor:
    sides, classes = model.logits(images)
    image, anchor, assigned = assign(model, objects)
    wanted = assigned[:, :4] / model.strides[0, anchor, None]
    boxes = torch.cat(model.corners(sides), dim=1)[image, :, anchor]
    iou_loss = ops.complete_box_iou_loss(boxes, wanted, reduction="mean")

    # Each distance is shared between its two nearest bins, so that it is their expectation.
    distances = (wanted - model.centres.T[anchor].repeat(1, 2)).abs()
    shares = (1 - (distances.reshape(-1, 1) - torch.arange(BINS)).abs()).clamp(min=0)
    distribution_loss = functional.cross_entropy(sides[image, :, anchor].reshape(-1, BINS), shares)

    # A score learns its box's IoU, so that suppression keeps the best box.
    scores = torch.zeros_like(classes)
    scores[image, assigned[:, 4].long(), anchor] = ops.box_iou(boxes.detach(), wanted).diagonal()
    score_loss = functional.binary_cross_entropy_with_logits(classes, scores, reduction="sum")
    return (
        score_loss / len(anchor) + IOU_WEIGHT * iou_loss + DISTRIBUTION_WEIGHT * distribution_loss
    )


def train(supply: scenes.Scenes, steps: int) -> Detector:
    torch.manual_seed(0)
    # The order of a parallel sum depends on the number of threads.
    torch.set_num_threads(1)
    model = Detector(1, scenes.SIZE, scenes.CLASSES, WIDTH)
    # Channels-last weights select the faster CPU kernels.
    model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, PEAK_LEARNING_RATE, total_steps=steps, pct_start=0.1
    )
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        value = loss(model, *map(torch.from_numpy, supply.draw(BATCH_SIZE)))
        value.backward()
        optimizer.step()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step} of {steps}: loss {value.item():.3f}", file=sys.stderr)
    model.to(memory_format=torch.contiguous_format)
    return model
