"""Compares Tare with ONNX Runtime on ResNet-18: accuracy and peak memory."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import agreement
import imagenet
import onnx_runtime
import tare_tool

CALIBRATION_IMAGES = 100
PARTS = ("accuracy", "memory")


def calibrate(model: Path, images: list[Path], scratch: Path) -> Path:
    output = scratch / "resnet18.tare"
    folder = imagenet.link_into(scratch / "calibration", images)
    tare_tool.tare("calibrate", model, "--data", folder, "--preprocess", "imagenet", "-o", output)
    return output


def score_split(
    model: Path, images: list[Path], seed: int, scratch: Path
) -> dict[str, tuple[float, float]]:
    """Returns each quantizer's agreement and SQNR against ONNX Runtime's float logits."""
    calibration, scoring = imagenet.split(images, CALIBRATION_IMAGES, seed)
    print(f"seed {seed}: {len(calibration)} images to calibrate, {len(scoring)} to score")
    # Every engine reads these arrays, so that preprocessing decides no comparison.
    inputs = imagenet.preprocess(scoring)
    data = scratch / "scoring.npy"
    np.save(data, inputs)
    reference = onnx_runtime.Session(model).logits(inputs)

    error = agreement.distance(reference, tare_tool.logits(model, data, "float"))
    print(f"  the float engine is within {error:.1e} of the output's range from ONNX Runtime")

    quantized = calibrate(model, calibration, scratch)
    logits = {"Tare": tare_tool.logits(quantized, data, "runtime")}
    simulated = tare_tool.logits(quantized, data, "sim")
    print(f"  {tare_tool.differing_logits(simulated, logits['Tare'])}")

    samples = imagenet.preprocess(calibration)
    for method in onnx_runtime.METHODS:
        for name, peer in onnx_runtime.quantize(model, samples, method, scratch).items():
            logits[name] = onnx_runtime.Session(peer).logits(inputs)
    return {
        name: (agreement.top1(reference, x), agreement.sqnr_db(reference, x))
        for name, x in logits.items()
    }


def report_accuracy(model: Path, images: list[Path], seeds: list[int]) -> None:
    scores = defaultdict(list)
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            for name, score in score_split(model, images, seed, Path(scratch)).items():
                scores[name].append(score)
    print(f"{'means over the seeds':<44} {'SQNR':>8}  agreement with float top-1 (by seed)")
    for name, by_seed in scores.items():
        agreements, sqnrs = zip(*by_seed, strict=True)
        each = " ".join(f"{share:.2%}" for share in agreements)
        print(f"{name:<44} {np.mean(sqnrs):5.1f} dB  {np.mean(agreements):.2%} ({each})")


def report_memory(model: Path, folder: Path, samples: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "resnet18.tare"
        tare_tool.report_peak_memory(
            samples, model, "--data", folder, "--preprocess", "imagenet", "-o", output
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a ResNet-18 that export_networks.py wrote")
    parser.add_argument("data", type=Path, help="a folder that holds imagenet500/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="splits to score")
    args = parser.parse_args()

    folder = args.data / "imagenet500"
    if not args.model.is_file():
        parser.error(f"{args.model} does not exist")
    images = imagenet.list_images(folder)
    if len(images) <= CALIBRATION_IMAGES:
        parser.error(f"{folder} lists {len(images)} images; more than {CALIBRATION_IMAGES} needed")

    tare_tool.build()
    parts = [args.only] if args.only else PARTS
    if "accuracy" in parts:
        report_accuracy(args.model, images, args.seeds)
    if "memory" in parts:
        report_memory(args.model, folder, len(images) // 10)


if __name__ == "__main__":
    main()
