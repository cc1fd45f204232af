"""Measures --recipe best and --max-size with ResNet-8 on CIFAR-10."""

import argparse
import json
import math
import random
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import onnx

import tare_tool
from tare_tool import Argument

RUNS = {
    "W4A8": ("calibrate", 4, 8),
    "W4A4": ("calibrate", 4, 4),
    "W2A4": ("calibrate", 2, 4),
    "trained": ("train", 2, 4),
}
RANDOM_ASSIGNMENTS = 20


class Quantizer:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.model = data / "mlperf_tiny/resnet8.onnx"
        self.recipe = scratch / "recipe.toml"
        self._flags = (
            *("--data", data / "cifar10/train.npz", "--eval-data", data / "cifar10/test.npz"),
            *("--samples", 1024, "-o", scratch / "model.tare"),
        )

    def __call__(self, command: str, *flags: Argument) -> dict[str, Any]:
        """Tare writes no file, and so this fails, if the runtime and the simulator differ."""
        report: dict[str, Any] = tare_tool.tare_json(command, self.model, *self._flags, *flags)
        return report


def report_best(quantize: Quantizer, name: str, seeds: list[int]) -> None:
    command, weights, activations = RUNS[name]
    widths = ("--weight-bits", weights, "--activation-bits", activations)
    start = time.perf_counter()
    top1 = [
        quantize(command, "--recipe", "best", "--seed", seed, *widths)["quantized"]["top1"]
        for seed in seeds
    ]
    print(
        f"{name}: median {statistics.median(top1):.2%} of {', '.join(f'{x:.2%}' for x in top1)}; "
        f"{(time.perf_counter() - start) / len(seeds):.0f} s each",
        flush=True,
    )


def count_weights(model: Path, layers: list[str]) -> list[int]:
    graph = onnx.load(model).graph
    sizes = {each.name: math.prod(each.dims) for each in graph.initializer}
    nodes = {node.name: node for node in graph.node}
    return [sizes[nodes[name].input[1]] for name in layers]


def draw_widths(sizes: list[int], budget: int, chance: random.Random) -> list[int]:
    """Starts at 2 bits, and widens layers at random until no further bit fits."""
    widths = [2] * len(sizes)
    left = budget - 2 * sum(sizes)
    while fitting := [i for i, size in enumerate(sizes) if size <= left and widths[i] < 8]:
        layer = chance.choice(fitting)
        widths[layer] += 1
        left -= sizes[layer]
    return widths


def report_search(quantize: Quantizer) -> None:
    uniform = quantize("calibrate", "--weight-bits", 3)["quantized"]
    print(f"uniform 3 bits: {uniform['top1']:.2%} in {uniform['bytes']:,} bytes")
    found = quantize("calibrate", "--max-size", uniform["bytes"])
    widths = [layer["weight_bits"] for layer in found["search"]["layers"]]
    print(f"search: {found['quantized']['top1']:.2%} in {found['quantized']['bytes']:,}; {widths}")

    # The first and last layers stay at 8 bits, which spares chance the worst mistakes.
    names = [layer["name"] for layer in found["search"]["layers"]][1:-1]
    sizes = count_weights(quantize.model, names)
    chance = random.Random(0)
    top1: list[float] = []
    while len(top1) < RANDOM_ASSIGNMENTS:
        drawn = zip(names, draw_widths(sizes, 3 * sum(sizes), chance), strict=True)
        quantize.recipe.write_text(
            "".join(f"[[rule]]\nname = {json.dumps(n)}\nweights.bits = {b}\n" for n, b in drawn)
        )
        result = quantize("calibrate", "--recipe", quantize.recipe)["quantized"]
        if result["bytes"] <= uniform["bytes"]:
            top1.append(result["top1"])
    print(f"random: median {statistics.median(top1):.2%}, from {min(top1):.2%} to {max(top1):.2%}")


def main() -> None:
    parts = [*RUNS, "search"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds cifar10/ and mlperf_tiny/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()

    tare_tool.build()
    with tempfile.TemporaryDirectory() as scratch:
        quantize = Quantizer(arguments.data, Path(scratch))
        for part in arguments.parts:
            if part == "search":
                report_search(quantize)
            else:
                report_best(quantize, part, arguments.seeds)


if __name__ == "__main__":
    main()
