"""Measures training of ResNet-8 on CIFAR-10, for each width and method."""

import argparse
import statistics
import tempfile
from pathlib import Path

import tare_tool

WIDTHS = ("W8A8", "W4A8", "W4A4", "W2A4")
METHODS = ("ste", "lsq", "tqt")


def score(command: str, data: Path, widths: str, method: str, seed: int) -> tuple[float, int]:
    """Returns the top-1 accuracy on the test images, and the size of the file."""
    with tempfile.TemporaryDirectory() as scratch:
        recipe, model = Path(scratch) / "recipe.toml", Path(scratch) / "model.tare"
        recipe.write_text(
            f"seed = {seed}\n"
            f"weights = {{ bits = {widths[1]}, method = '{method}' }}\n"
            f"activations = {{ bits = {widths[3]}, method = '{method}' }}\n"
        )
        report = tare_tool.tare_json(
            *(command, data / "mlperf_tiny/resnet8.onnx", "--recipe", recipe, "-o", model),
            *("--data", data / "cifar10/train.npz", "--eval-data", data / "cifar10/test.npz"),
            *("--threads", 1),
        )
    return report["quantized"]["top1"], report["quantized"]["bytes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds cifar10/ and mlperf_tiny/")
    parser.add_argument("--widths", nargs="+", choices=WIDTHS, default=WIDTHS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()

    tare_tool.build()
    for widths in arguments.widths:
        runs = [("calibrate", "lsq"), *(("train", method) for method in arguments.methods)]
        for command, method in runs:
            results = [
                score(command, arguments.data, widths, method, seed) for seed in arguments.seeds
            ]
            top1 = [accuracy for accuracy, _ in results]
            print(
                f"{widths} {method if command == 'train' else 'calibrated'}: "
                f"median {statistics.median(top1):.2%} of {', '.join(f'{x:.2%}' for x in top1)}; "
                f"{max(size for _, size in results):,} bytes",
                flush=True,
            )


if __name__ == "__main__":
    main()
