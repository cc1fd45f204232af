"""Four pretrained transformers in int8, beside ONNX Runtime's dynamic quantizer."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime.quantization import QuantType, quantize_dynamic
from PIL import Image
from transformers import AutoImageProcessor

from tarebench import arguments, arrays, data, jargon, scores, tool
from tarebench.arrays import Arrays, Floats
from tarebench.models import pretrained
from tarebench.peers import onnx_runtime
from tarebench.tables import print_head, print_row

# Without VNNI, its kernels for signed weights saturate.
PEERS: dict[str, dict[str, Any]] = {
    "ONNX Runtime, dynamic": {},
    "ONNX Runtime, dynamic, u8 per channel": {"per_channel": True, "weight_type": QuantType.QUInt8},
}
STATIC_SAMPLES = 32
TEST_IMAGES = 200


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", pretrained.SOURCES)
    arguments.add_limit(parser)


def _samples(folder: Path, part: str, name: str) -> Arrays:
    if name != "vit":
        return (jargon.windows if name == "distilgpt2" else jargon.sentences)(folder, part, name)
    calibration, rest = data.imagenet_files(folder, STATIC_SAMPLES)
    files = calibration if part == "train" else rest[:TEST_IMAGES]
    processor = AutoImageProcessor.from_pretrained(pretrained.SOURCES[name])
    pictures = [Image.open(path).convert("RGB") for path in files]
    return {"pixel_values": processor(pictures, return_tensors="pt")["pixel_values"].numpy()}


def _quantized(source: Path, train: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Each file replaces the one before."""
    ours, theirs = scratch / "model.tare", scratch / "peer.onnx"
    tool.tare("calibrate", source, "--recipe", "dynamic", "-o", ours)
    yield "Tare, dynamic", ours
    tool.tare(
        "calibrate",
        source,
        "--data",
        train,
        "--samples",
        STATIC_SAMPLES,
        "--recipe=int8",
        "-o",
        ours,
    )
    yield "Tare, static", ours
    for title, options in PEERS.items():
        quantize_dynamic(source, theirs, **options)
        yield title, theirs


def _outputs(model: Path, test: Path) -> Floats:
    if model.suffix == ".tare":
        return tool.outputs(model, test)
    return onnx_runtime.outputs(model, dict(np.load(test)))


def _perplexity(model: Path, test: Path) -> float:
    if model.suffix == ".tare":
        return tool.perplexity(model, test)
    windows, losses = dict(np.load(test)), []
    # All the logits together would take gigabytes.
    for logits, ids in zip(
        onnx_runtime.each_output(model, windows), windows["labels"], strict=True
    ):
        rows = logits[0, :-1] - logits[0, :-1].max(1, keepdims=True)
        losses.append(np.log(np.exp(rows).sum(1)) - rows[np.arange(len(rows)), ids[1:]])
    return float(np.exp(np.mean(losses, dtype=np.float64)))


def _report(name: str, source: Path, train: Path, test: Path, scratch: Path) -> None:
    wanted = None if name == "distilgpt2" else _outputs(source, test)

    def score(model: Path) -> str:
        if wanted is None:
            return f"perplexity {_perplexity(model, test):.2f}"
        found = wanted if model == source else _outputs(model, test)
        if name == "minilm":
            norms = np.linalg.norm(found, axis=1) * np.linalg.norm(wanted, axis=1)
            return f"mean cosine {np.mean((found * wanted).sum(1) / norms):.4f}"
        return f"agreement {scores.agreement(wanted, found):.1%}"

    for title, model in chain([("Float", source)], _quantized(source, train, scratch)):
        print_row(name, title, f"{model.stat().st_size / 1e6:.1f} MB", score(model))


def run(args: Namespace) -> None:
    logging.disable(logging.WARNING)
    sources = {name: pretrained.onnx_file(name, args.work) for name in args.models}
    print_head("Model", "Quantizer", "File", "Score")
    for name, source in sources.items():
        parts = {part: _samples(args.data, part, name) for part in ("train", "test")}
        train, test = (
            arrays.save(args.scratch / f"{part}.npz", arrays.first(samples, args.limit))
            for part, samples in parts.items()
        )
        _report(name, source, train, test, args.scratch)
