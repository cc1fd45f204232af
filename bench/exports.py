"""Scores exported models in ONNX Runtime and LiteRT, beside Tare's own runtime."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import tare_tool
from runtimes import LiteRt, LiteRtReference, OnnxRuntime, in_calls
from tables import print_head, print_row

RUNTIMES: dict[str, type[OnnxRuntime | LiteRt]] = {
    "ONNX Runtime": OnnxRuntime,
    "LiteRT": LiteRt,
    "LiteRT, reference kernels": LiteRtReference,
}
MODELS = {
    "int8": ["calibrate"],
    "W4A4, one epoch": ["train", "--weight-bits=4", "--activation-bits=4", "--epochs=1"],
}


def compare(title: str, model: Path, test: Path) -> None:
    with np.load(test) as arrays:
        labels = arrays["labels"]
        [images] = [array for array in arrays.values() if array.ndim == 4]
    inspected = tare_tool.tare_json("inspect", model)
    [port] = inspected["inputs"]
    if list(images.shape[1:]) != port["shape"][1:]:
        images = images.transpose(0, 3, 1, 2)
    own = tare_tool.logits(model, test, "runtime")
    print_row(title, "Tare", f"{np.mean(own.argmax(1) == labels):.2%}", "", "", "")
    for name, runtime in RUNTIMES.items():
        exported = model.with_suffix(runtime.suffix)
        tare_tool.tare("export", model, "-o", exported)
        loaded = runtime(exported)
        if loaded.float_products:
            raise SystemExit(f"{name} computes {loaded.float_products} in float")
        [scores] = in_calls(loaded, {port["name"]: images.astype(np.float32)}, 1).values()
        steps = np.rint(np.abs(scores - own) / inspected["outputs"][0]["scale"])
        print_row(
            "",
            name,
            f"{np.mean(scores.argmax(1) == labels):.2%}",
            f"{np.mean(scores.argmax(1) == own.argmax(1)):.2%}",
            f"{np.mean(steps > 0):.1%}",
            f"{steps.max():.0f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds cifar10/ and mlperf_tiny/")
    data = parser.parse_args().data
    source = data / "mlperf_tiny/resnet8.onnx"
    train, test = data / "cifar10/train.npz", data / "cifar10/test.npz"
    for needed in (source, train, test):
        if not needed.is_file():
            parser.error(f"{needed} does not exist")

    tare_tool.build()
    print_head(
        "ResNet-8", "Runtime", "Top-1", "Same prediction", "Logits that differ", "By steps, at most"
    )
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "resnet8.tare"
        for title, command in MODELS.items():
            tare_tool.tare(*command, source, "--data", train, "-o", model)
            compare(title, model, test)


if __name__ == "__main__":
    main()
