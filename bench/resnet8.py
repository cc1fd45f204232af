"""Measures ResNet-8 on CIFAR-10: accuracy, exactness and peak memory."""

import argparse
import tempfile
from pathlib import Path

import tare_tool

CALIBRATION_IMAGES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds cifar10/ and mlperf_tiny/")
    data = parser.parse_args().data
    model = data / "mlperf_tiny/resnet8.onnx"
    train, test = data / "cifar10/train.npz", data / "cifar10/test.npz"
    for needed in (model, train, test):
        if not needed.is_file():
            parser.error(f"{needed} does not exist")

    tare_tool.build()
    with tempfile.TemporaryDirectory() as scratch:
        quantized = Path(scratch) / "resnet8.tare"
        calibration = (model, "--data", train, "-o", quantized)
        tare_tool.tare("calibrate", *calibration, "--samples", CALIBRATION_IMAGES)

        for name, path in (("float", model), ("int8", quantized)):
            score = tare_tool.tare_json("eval", path, "--data", test)
            print(f"{name} top-1: {score['top1']:.2%} on {score['samples']:,} images")
        summary = tare_tool.tare_json("inspect", quantized)
        print(f"exact: {summary['exact']}; float operators: {summary['float_ops']}")
        simulated = tare_tool.logits(quantized, test, "sim")
        print(tare_tool.differing_logits(simulated, tare_tool.logits(quantized, test, "runtime")))
        tare_tool.report_peak_memory(CALIBRATION_IMAGES, *calibration)


if __name__ == "__main__":
    main()
