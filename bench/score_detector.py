"""Measures how many of a float detector's boxes survive int8, in Tare and in ONNX Runtime.

It exits 1 if Tare misses a target, or a CPU computes other values than the simulator.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import agreement
import detections
import onnx_runtime
import tare_tool
from tables import print_head, print_row
from tare_tool import Floats

LEAST_KEPT = 0.97
LEAST_MEAN_IOU = 0.95
VALIDATED_SCENES = 8
# The detector's first such node ends its learned layers.
DECODING_STARTS_AT = "Reshape"


def peer_outputs(model: Path, samples: Floats, images: Floats) -> dict[str, Floats]:
    """By default, boxes and scores share one scale; a careful user leaves the decoding in float."""
    settings = [("MinMax", None), *((each, DECODING_STARTS_AT) for each in onnx_runtime.METHODS)]
    outputs = {}
    for method, float_from in settings:
        with tempfile.TemporaryDirectory() as scratch:
            [(name, peer)] = onnx_runtime.quantize(
                *(model, samples, method, Path(scratch), onnx_runtime.UNSIGNED),
                float_from=float_from,
            ).items()
            name += ", decoding in float" if float_from else ""
            outputs[name] = onnx_runtime.Session(peer).logits(images)
    return outputs


def report(reference: Floats, outputs: dict[str, Floats], objects: Floats) -> None:
    truth, wanted = detections.truth(objects), detections.detect(reference)
    print_head("Quantizer", "Float boxes kept", "Extra", "Mean IoU", "Precision", "Recall")
    for name, output in {"None": reference, **outputs}.items():
        found = detections.detect(output)
        kept, right = detections.match(wanted, found), detections.match(truth, found)
        print_row(
            *(name, f"{kept.recall:.2%} of {kept.wanted:,}", str(kept.extra)),
            *(f"{kept.mean_iou:.4f}", f"{right.precision:.1%}", f"{right.recall:.1%}"),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that train_detector.py filled")
    parser.add_argument("--on", default="host", help="the CPUs of `tare validate`")
    args = parser.parse_args()
    model, calibration, test = (
        args.work / name for name in ("detector.onnx", "calibration.npz", "test.npz")
    )
    for needed in (model, calibration, test):
        if not needed.is_file():
            parser.error(f"{needed} does not exist; train_detector.py writes it")
    with np.load(test) as arrays:
        images, objects = arrays["image"], arrays["objects"]

    tare_tool.build()
    reference = tare_tool.logits(model, test, "float")
    distance = agreement.distance(onnx_runtime.Session(model).logits(images), reference)
    print(f"the float engine is within {distance:.1e} of the output's range from ONNX Runtime")
    quantized = model.with_suffix(".tare")
    tare_tool.tare("calibrate", model, "--data", calibration, "-o", quantized)
    summary = tare_tool.tare_json("inspect", quantized)
    passed, differ = tare_tool.validate(
        quantized, "--data", test, "--samples", VALIDATED_SCENES, "--on", args.on
    )
    print(f"exact: {summary['exact']}; float operators: {summary['float_ops']}; differ: {differ}")

    ours = tare_tool.logits(quantized, test, "runtime")
    with np.load(calibration) as arrays:
        report(reference, {"Tare": ours, **peer_outputs(model, arrays["image"], images)}, objects)

    kept = detections.match(detections.detect(reference), detections.detect(ours))
    if kept.recall < LEAST_KEPT or kept.mean_iou < LEAST_MEAN_IOU:
        sys.exit(f"Tare must keep {LEAST_KEPT:.0%} of the boxes, at a mean IoU of {LEAST_MEAN_IOU}")
    if not passed:
        sys.exit(f"a CPU differs from the simulator; see `tare validate {quantized}`")


if __name__ == "__main__":
    main()
