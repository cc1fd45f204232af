"""Takes MLPerf Tiny's TFLite models through Tare: the float engine, accuracy and exactness."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

import agreement
import tare_tool
from tables import print_head, print_row
from tare_tool import Floats

CALIBRATION_SAMPLES = 500
COMPARED_SAMPLES = 200
VALIDATED_SAMPLES = 8


@dataclass
class Task:
    model: str
    calibration: Floats
    test: Floats
    labels: NDArray[np.int64] | None = None


def tasks(data: Path) -> list[Task]:
    train, test = (np.load(data / f"cifar10/{part}.npz") for part in ("train", "test"))
    images = train["images"].astype(np.float32), test["images"].astype(np.float32)
    speech = np.load(data / "kws/test.npz")
    clips = np.split(speech["features"], [CALIBRATION_SAMPLES])
    words = speech["labels"][CALIBRATION_SAMPLES:]
    # The last two have no data of their own, so they get inputs of the right size and range.
    enlarged = [part[:CALIBRATION_SAMPLES].repeat(3, 1).repeat(3, 2) / 255 for part in images]
    decibels = np.random.default_rng(0).normal(-30, 10, (2, CALIBRATION_SAMPLES, 640))
    return [
        Task("pretrainedResnet", *images, test["labels"]),
        Task("kws_ref_model_float32", clips[0], clips[1], words),
        Task("kws_float_rebuilt", clips[0], clips[1], words),
        Task("vww_96_float", enlarged[0], enlarged[1]),
        Task("ad01_fp32", decibels[0].astype(np.float32), decibels[1].astype(np.float32)),
    ]


def run_litert(model: Path, samples: Floats) -> Floats:
    litert = Interpreter(model_path=str(model))
    litert.allocate_tensors()
    [feed], [fetch] = litert.get_input_details(), litert.get_output_details()
    results = []
    for sample in samples:
        litert.set_tensor(feed["index"], sample[np.newaxis])
        litert.invoke()
        results.append(litert.get_tensor(fetch["index"]))
    return np.concatenate(results)


def measure(task: Task, model: Path, scratch: Path) -> list[str]:
    calibration, few, test = (scratch / name for name in ("calibration.npy", "few.npy", "test.npz"))
    np.save(calibration, task.calibration)
    np.save(few, task.test[:COMPARED_SAMPLES])
    wanted = run_litert(model, task.test[:COMPARED_SAMPLES])
    distance = agreement.distance(wanted, tare_tool.logits(model, few, "float"))

    quantized = scratch / "model.tare"
    tare_tool.tare(
        "calibrate", model, "--data", calibration, "--samples", CALIBRATION_SAMPLES, "-o", quantized
    )
    scores = ["", ""]
    if task.labels is not None:
        np.savez(test, samples=task.test, labels=task.labels)
        reports = [tare_tool.tare_json("eval", each, "--data", test) for each in (model, quantized)]
        scores = [f"{report['top1']:.2%}" for report in reports]
    passed, differ = tare_tool.validate(quantized, "--data", few, "--samples", VALIDATED_SAMPLES)
    if not passed:
        sys.exit(f"{task.model} differs from the simulator: {differ}")
    return [
        task.model,
        f"{distance:.0e}",
        *scores,
        str(tare_tool.tare_json("inspect", quantized)["float_ops"]),
        differ,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with cifar10/, kws/ and mlperf_tiny/")
    data = parser.parse_args().data
    for needed in ("cifar10", "kws", "mlperf_tiny"):
        if not (data / needed).is_dir():
            parser.error(f"{data / needed} does not exist")

    tare_tool.build()
    print_head("Model", "From LiteRT", "Float", "int8", "Float operators", "Differ")
    for task in tasks(data):
        with tempfile.TemporaryDirectory() as scratch:
            row = measure(task, data / f"mlperf_tiny/{task.model}.tflite", Path(scratch))
        print_row(*row)


if __name__ == "__main__":
    main()
