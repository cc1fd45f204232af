"""Takes well-known networks, from both of PyTorch's exporters, through Tare.

It checks exactness, and compares those with pretrained weights with ONNX Runtime's
quantizer. It exits 1 if Tare refuses a file or a CPU computes other values.
"""

import argparse
import hashlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import agreement
import export_networks
import imagenet
import onnx_runtime
import tare_tool
import torch_export
from export_networks import NETWORKS, RANDOM
from tables import print_head, print_row
from tare_tool import Floats

# Calibration images for a file whose accuracy is not scored.
FEW_IMAGES = 8
# Percentile calibration holds every activation of this many images.
PEER_CHUNK = 10
# This file of each network is scored.
MAIN_EXPORTER = "dynamo"
FLOAT = "float"


@dataclass
class File:
    name: str
    exporter: str
    model: Path
    weights: str

    @property
    def quantized(self) -> Path:
        return self.model.with_suffix(".tare")

    @property
    def scored(self) -> bool:
        return self.exporter == MAIN_EXPORTER and self.weights != RANDOM


def check(
    file: File, calibration: list[Path], held_out: list[Path], args: argparse.Namespace
) -> bool:
    """Calibrates the file and prints its row. Returns whether every CPU gave the same values."""
    network = NETWORKS[file.name]
    samples = network.preprocess(held_out[: args.samples])
    reference = onnx_runtime.Session(file.model).logits(samples)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "samples.npy"
        np.save(data, samples)
        distance = agreement.distance(reference, tare_tool.logits(file.model, data, "float"))
        chosen = calibration if file.scored else calibration[:FEW_IMAGES]
        folder = imagenet.link_into(Path(scratch) / "calibration", chosen)
        tare_tool.tare(
            *("calibrate", file.model, "--data", folder, "--preprocess", network.preset),
            *("-o", file.quantized),
        )
        sqnr_db = agreement.sqnr_db(reference, tare_tool.logits(file.quantized, data, "runtime"))
        passed, differ = tare_tool.validate(file.quantized, "--data", data, "--on", args.on)
    summary = tare_tool.tare_json("inspect", file.quantized)
    print_row(
        *(file.name, file.exporter, file.weights, f"{distance:.0e}", f"{sqnr_db:.1f} dB"),
        *(str(summary["float_ops"]), "yes" if summary["exact"] else "no", differ),
    )
    return passed


def peer_logits(model: Path, calibration: list[Path], held_out: list[Path]) -> dict[str, Floats]:
    """Returns ONNX Runtime's, in float and quantized. They are kept beside the model."""
    names = [[image.name for image in part] for part in (calibration, held_out)]
    key = hashlib.sha256(model.read_bytes() + repr((onnx_runtime.VERSION, names)).encode())
    cache = model.with_suffix(f".{key.hexdigest()[:12]}.npz")
    if not cache.is_file():
        samples, inputs = imagenet.preprocess(calibration), imagenet.preprocess(held_out)
        with tempfile.TemporaryDirectory(dir=model.parent) as scratch:
            peers = {FLOAT: model}
            for method in onnx_runtime.METHODS:
                peers |= onnx_runtime.quantize(
                    model, samples, method, Path(scratch), onnx_runtime.UNSIGNED, PEER_CHUNK
                )
            logits = [onnx_runtime.Session(peer).logits(inputs) for peer in peers.values()]
            whole = Path(scratch) / cache.name
            np.savez(whole, names=list(peers), logits=logits)
            whole.replace(cache)
    with np.load(cache) as arrays:
        return dict(zip(map(str, arrays["names"]), arrays["logits"], strict=True))


def score(file: File, calibration: list[Path], held_out: list[Path], labels: list[int]) -> None:
    peers = peer_logits(file.model, calibration, held_out)
    reference = peers.pop(FLOAT)
    with tempfile.TemporaryDirectory() as scratch:
        # Every engine reads these arrays, so that preprocessing decides no comparison.
        data = Path(scratch) / "scoring.npy"
        np.save(data, imagenet.preprocess(held_out))
        ours = tare_tool.logits(file.quantized, data, "runtime")
    print_row(file.name, "None", f"{np.mean(reference.argmax(1) == labels):.2%}", "", "")
    for quantizer, logits in {"Tare": ours, **peers}.items():
        print_row(
            *(file.name, quantizer, f"{np.mean(logits.argmax(1) == labels):.2%}"),
            f"{agreement.top1(reference, logits):.2%}",
            f"{agreement.sqnr_db(reference, logits):.1f} dB",
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    # resnet18.py measures the one that is left out.
    export_networks.add_arguments(parser, [name for name in NETWORKS if name != "resnet18"])
    parser.add_argument("--on", default="host,aarch64,armv7", help="the CPUs of `tare validate`")
    parser.add_argument("--samples", type=int, default=1, help="held-out images to validate on")
    parser.add_argument("--calibration-images", type=int, default=100, help="where it scores")
    parser.add_argument("--scored-images", type=int, default=400, help="at most, of the others")
    args = parser.parse_args()
    if args.calibration_images < PEER_CHUNK or args.calibration_images % PEER_CHUNK != 0:
        parser.error(f"--calibration-images must be a positive multiple of {PEER_CHUNK}")
    if not 1 <= args.samples <= args.scored_images:
        parser.error("--samples must be from 1 to --scored-images")
    return args


def main() -> None:
    args = parse_arguments()
    labels = imagenet.read_labels(args.data / "imagenet500")
    images = sorted(labels)
    if len(images) <= args.calibration_images:
        sys.exit(f"{args.data} has only {len(images)} images; lower --calibration-images")
    calibration, held_out = imagenet.split(images, args.calibration_images, seed=0)
    held_out = held_out[: args.scored_images]
    files = [
        File(name, exporter, model, torch_export.description_of(model))
        for name in args.models
        for exporter, model in export_networks.export(name, images, args.work).items()
    ]

    tare_tool.build()
    print_head(
        *("Model", "Exporter", "Weights", "From ONNX Runtime", "SQNR", "Float operators"),
        *("Exact", "Differ"),
    )
    passed = []
    for file in files:
        try:
            if check(file, calibration, held_out, args):
                passed.append(file)
        except tare_tool.ToolError as error:
            print(error, file=sys.stderr)
            print_row(file.name, file.exporter, file.weights, "failed", *[""] * 4)

    if scored := [file for file in passed if file.scored]:
        print(f"\nCalibrated on {len(calibration)} images, and scored on {len(held_out)} others:")
        print_head("Model", "Quantizer", "Top-1", "Agreement", "SQNR")
        for file in scored:
            score(file, calibration, held_out, [labels[image] for image in held_out])
    if len(passed) < len(files):
        sys.exit(f"{len(files) - len(passed)} of {len(files)} files failed")


if __name__ == "__main__":
    main()
