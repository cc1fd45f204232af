"""Fine-tunes distilgpt2 at 4 bits, beside a float model that takes the same steps.

Training also adapts a model to the text, so each 4-bit model is set against a float one that has
seen as much. The gap is the difference of their losses: the logarithm of the perplexities' ratio.
"""

import argparse
import math
from pathlib import Path

import numpy as np

import tare_tool
from tables import print_head, print_row

_BATCH = 2
_HELD_OUT = 8
_DYNAMIC = "extends = 'dynamic'\nweights.bits = 4"
# The default rate follows the width, so the float model is given that of 4 bits.
RECIPES = {
    "Float": "rule = [{keep_float = true}]\ntraining.learning_rate = 6e-4",
    "QAT": _DYNAMIC,
    "Mixed QAT": _DYNAMIC + "\ntraining.mixed = true",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that export_transformers.py wrote")
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()
    source, model = args.work / "distilgpt2.onnx", args.work / "trained.tare"
    recipe, data = args.work / "recipe.toml", args.work / "steps.npz"
    count = args.steps * _BATCH + _HELD_OUT
    with np.load(args.work / "windows.train.npz") as arrays:
        chosen = np.random.default_rng(0).permutation(len(arrays["labels"]))[:count]
        np.savez(data, **{name: array[chosen] for name, array in arrays.items()})

    def perplexity(file: Path) -> float:
        report = tare_tool.tare_json("eval", file, "--data", args.work / "windows.test.npz")
        return float(report["perplexity"])

    tare_tool.build()
    recipe.write_text(_DYNAMIC)
    tare_tool.tare("calibrate", source, "--recipe", recipe, "-o", model)
    before, rounded = perplexity(source), perplexity(model)
    gap = math.log(rounded / before)
    print_head("distilgpt2", "Steps", "Perplexity", "Gap closed", "Each step")
    print_row("Float", "0", f"{before:.2f}", "", "")
    print_row("4 bits", "0", f"{rounded:.2f}", "", "")
    adapted = math.nan
    for title, text in RECIPES.items():
        recipe.write_text(f"{text}\ntraining.held_out = {_HELD_OUT / count}")
        report = tare_tool.tare_json(
            *("train", source, "--data", data, "--recipe", recipe, "--loss=causal-lm"),
            *("--epochs=1", f"--batch-size={_BATCH}", "--samples=2", "-o", model),
        )
        found = perplexity(model)
        closed = "" if math.isnan(adapted) else f"{1 - math.log(found / adapted) / gap:.0%}"
        adapted = found if math.isnan(adapted) else adapted
        seconds = report["median_step_ms"] / 1000
        print_row(title, str(report["steps"]), f"{found:.2f}", closed, f"{seconds:.1f} s")


if __name__ == "__main__":
    main()
