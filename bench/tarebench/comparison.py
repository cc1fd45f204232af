"""Quantizes one float model with Tare and with ONNX Runtime, and runs each result."""

from pathlib import Path

import numpy as np

from tarebench import arrays, data, scores, tool
from tarebench.arrays import Floats
from tarebench.peers import onnx_quantizer, onnx_runtime

SCORES = ("Top-1", "Agreement", "SQNR")
_IMAGENET_CALIBRATION = 100


def imagenet_split(folder: Path, limit: int | None) -> data.Split:
    calibration, test = (
        part[:limit] for part in data.imagenet_files(folder, _IMAGENET_CALIBRATION)
    )
    labels = data.imagenet_labels(folder)
    return data.Split(
        data.centre_crops(calibration),
        data.centre_crops(test),
        np.array([labels[image] for image in test]),
    )


class Comparison:
    """Every tool reads the same arrays, so that preprocessing decides nothing."""

    def __init__(self, model: Path, split: data.Split, scratch: Path) -> None:
        self.model, self.split, self._scratch = model, split, scratch
        self.reference = onnx_runtime.outputs(model, split.test)
        self._quantized = scratch / "model.tare"
        self._calibration = arrays.save(scratch / "calibration.npz", {"x": split.calibration})
        self._test = arrays.save(scratch / "test.npz", {"x": split.test})

    def with_tare(self, *flags: tool.Argument) -> Floats:
        samples = ("--data", self._calibration, "--samples", len(self.split.calibration))
        tool.tare("calibrate", self.model, *samples, *flags, "-o", self._quantized)
        return tool.outputs(self._quantized, self._test)

    def with_onnx_runtime(self, method: str, types: str, float_from: str | None = None) -> Floats:
        peer = self._scratch / "peer.onnx"
        onnx_quantizer.quantize(self.model, self.split.calibration, peer, method, types, float_from)
        return onnx_runtime.outputs(peer, self.split.test)

    def validate(self, samples: int, targets: str) -> str:
        """Checks the last file that Tare wrote."""
        return tool.validate(self._quantized, self._test, samples, targets)

    def score(self, logits: Floats) -> tuple[str, str, str]:
        """A classifier's cells under SCORES."""
        assert self.split.labels is not None
        top1 = f"{scores.top1(self.split.labels, logits):.2%}"
        if logits is self.reference:
            return top1, "", ""
        agreement = scores.agreement(self.reference, logits)
        return top1, f"{agreement:.2%}", f"{scores.sqnr_db(self.reference, logits):.1f} dB"
