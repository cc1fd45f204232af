"""How close a model's outputs are to a reference's."""

import numpy as np

from tare_tool import Floats


def top1(reference: Floats, logits: Floats) -> float:
    """The share of equal predictions."""
    return float(np.mean(reference.argmax(1) == logits.argmax(1)))


def sqnr_db(reference: Floats, output: Floats) -> float:
    signal = reference.astype(np.float64)
    return float(10 * np.log10(np.sum(signal**2) / np.sum((signal - output) ** 2)))


def distance(reference: Floats, output: Floats) -> float:
    """The largest difference, as a share of the reference's range."""
    return float(np.abs(output - reference).max() / np.ptp(reference))
