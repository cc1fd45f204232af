"""Quantizes the transformers that export_transformers.py wrote, beside ONNX Runtime."""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.quantization import QuantType, quantize_dynamic

import agreement
import tare_tool
from runtimes import Arrays
from tables import print_head, print_row
from tare_tool import Floats

# Without VNNI, its kernels for signed weights saturate.
PEERS: dict[str, dict[str, Any]] = {
    "ONNX Runtime, dynamic": {},
    "ONNX Runtime, dynamic, u8 per channel": {"per_channel": True, "weight_type": QuantType.QUInt8},
}
DATA = {"minilm": "sentences", "distilbert": "sentences", "distilgpt2": "windows", "vit": "images"}
_STATIC_SAMPLES = 32


def open_session(model: Path) -> Callable[[Arrays], Floats]:
    session = onnxruntime.InferenceSession(model)
    names = [port.name for port in session.get_inputs()]

    def run(arrays: Arrays) -> Floats:
        output: Floats = session.run(None, {name: arrays[name] for name in names})[0]
        return output

    return run


class Model:
    """A float model, and the files that are made from it. Those that exist are kept."""

    def __init__(self, work: Path, name: str) -> None:
        self.source = work / f"{name}.onnx"
        self.train, self.test = (work / f"{DATA[name]}.{part}.npz" for part in ("train", "test"))
        self.arrays: Arrays = dict(np.load(self.test))

    def quantized(self) -> Iterator[tuple[str, Path]]:
        static = ["--data", str(self.train), f"--samples={_STATIC_SAMPLES}"]
        for kind, flags in {"dynamic": ["--recipe=dynamic"], "static": static}.items():
            file = self.source.with_suffix(f".{kind}.tare")
            if not file.is_file():
                tare_tool.tare("calibrate", self.source, *flags, "-o", file)
            yield f"Tare, {kind}", file
        for index, (title, options) in enumerate(PEERS.items()):
            file = self.source.with_suffix(f".peer{index}.onnx")
            if not file.is_file():
                quantize_dynamic(self.source, file, **options)
            yield title, file

    def in_onnx_runtime(self, file: Path) -> Iterator[Floats]:
        """One sample at a time, since the peer has one range for a whole call."""
        run = open_session(file)
        for i in range(len(next(iter(self.arrays.values())))):
            yield run({name: array[i : i + 1] for name, array in self.arrays.items()})

    def outputs(self, file: Path) -> Floats:
        if file.suffix == ".tare":
            return tare_tool.logits(file, self.test, "runtime")
        return np.concatenate(list(self.in_onnx_runtime(file)))

    def size_of(self, file: Path) -> str:
        size = file.stat().st_size
        return f"{size / 1e6:.1f} MB ({size / self.source.stat().st_size:.1%})"


def score_embeddings(model: Model) -> None:
    def embed(file: Path) -> Floats:
        sums = (model.outputs(file) * model.arrays["attention_mask"][..., np.newaxis]).sum(1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)

    wanted = embed(model.source)
    print_head("MiniLM", "File", "Mean cosine", "Lowest")
    for title, file in model.quantized():
        cosines = (embed(file) * wanted).sum(1)
        print_row(title, model.size_of(file), f"{cosines.mean():.4f}", f"{cosines.min():.4f}")


def score_perplexity(model: Model) -> None:
    def perplexity(file: Path) -> float:
        if file.suffix == ".tare":
            return float(tare_tool.tare_json("eval", file, "--data", model.test)["perplexity"])
        losses = []
        for logits, ids in zip(model.in_onnx_runtime(file), model.arrays["labels"], strict=True):
            rows = logits[0, :-1] - logits[0, :-1].max(1, keepdims=True)
            losses.append(np.log(np.exp(rows).sum(1)) - rows[np.arange(len(rows)), ids[1:]])
        return float(np.exp(np.mean(losses, dtype=np.float64)))

    wanted = perplexity(model.source)
    print_head("distilgpt2", "File", "Perplexity", "Over float")
    print_row("Float", model.size_of(model.source), f"{wanted:.2f}", "")
    for title, file in model.quantized():
        found = perplexity(file)
        print_row(title, model.size_of(file), f"{found:.2f}", f"{found / wanted - 1:+.1%}")


def score_agreement(model: Model) -> None:
    wanted = model.outputs(model.source)
    print_head(model.source.stem, "File", "Agreement", "SQNR")
    for title, file in model.quantized():
        found = model.outputs(file)
        share, sqnr = agreement.top1(wanted, found), agreement.sqnr_db(wanted, found)
        print_row(title, model.size_of(file), f"{share:.1%}", f"{sqnr:.1f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that export_transformers.py wrote")
    parser.add_argument("--models", nargs="+", choices=DATA, default=list(DATA))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    tare_tool.build()
    scores = {"minilm": score_embeddings, "distilgpt2": score_perplexity}
    for name in args.models:
        scores.get(name, score_agreement)(Model(args.work, name))


if __name__ == "__main__":
    main()
