"""How close a model's outputs are to the labels, or to a reference's outputs."""

import numpy as np

from tarebench.arrays import Floats, Labels


def top1(labels: Labels, logits: Floats) -> float:
    return float(np.mean(logits.argmax(1) == labels))


def agreement(reference: Floats, logits: Floats) -> float:
    """The share of equal predictions."""
    return top1(reference.argmax(1), logits)


def sqnr_db(reference: Floats, output: Floats) -> float:
    signal = reference.astype(np.float64)
    return float(10 * np.log10(np.sum(signal**2) / np.sum((signal - output) ** 2)))


def distance(reference: Floats, output: Floats) -> float:
    """The largest difference, as a share of the reference's range."""
    return float(np.abs(output - reference).max() / np.ptp(reference))
