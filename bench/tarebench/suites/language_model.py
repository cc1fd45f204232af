"""QAT of a language model with 4-bit weights, beside a float model that takes the same steps.

Training also adapts a model to the text, so each 4-bit model is set against a float one that has
seen as much. The gap is the difference of their losses: the logarithm of the perplexities' ratio.
"""

import math
from argparse import ArgumentParser, Namespace

import numpy as np

from tarebench import arguments, arrays, jargon, tool
from tarebench.models import exporters, pretrained
from tarebench.models.hub_models import SMOLLM2
from tarebench.tables import print_head, print_row

_BATCH = 2
_HELD_OUT = 8
_DYNAMIC = "extends = 'dynamic'\nweights.bits = 4"
# The default rate follows the bit width, so the float model is given that of 4 bits.
_FLOAT = "rule = [{keep_float = true}]\ntraining.learning_rate = 6e-4"
RECIPES = {"QAT": _DYNAMIC, "Mixed QAT": _DYNAMIC + "\ntraining.mixed = true"}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    parser.add_argument("--model", choices=("distilgpt2", "smollm2"), default="distilgpt2")
    arguments.add_subset(parser, "--methods", RECIPES)
    parser.add_argument("--steps", type=arguments.positive, default=200)
    arguments.add_limit(parser)


def run(args: Namespace) -> None:
    name, model = args.model, args.scratch / "model.tare"
    source: tuple[tool.Argument, ...]
    if name == "smollm2":
        name = SMOLLM2
        folder = exporters.by_optimum(name, "text-generation-with-past", args.work)
        source = (folder / "model.onnx", "--kv-cache=2048")
    else:
        source = (pretrained.onnx_file(name, args.work),)
    windows, scored = (jargon.windows(args.data, part, name) for part in ("train", "test"))
    count = args.steps * _BATCH + _HELD_OUT
    chosen = np.random.default_rng(0).permutation(len(windows["labels"]))[:count]
    train = arrays.save(args.scratch / "train.npz", {k: v[chosen] for k, v in windows.items()})
    test = arrays.save(args.scratch / "test.npz", arrays.first(scored, args.limit))

    def trained(recipe: str) -> tuple[str, float]:
        """Returns the steps taken, and the perplexity."""
        recipe += f"\ntraining.held_out = {_HELD_OUT / count}"
        report = tool.tare_json(
            *("train", *source, "--data", train, *tool.recipe_flags(recipe, args.scratch)),
            *("--loss=causal-lm", "--epochs=1", f"--batch-size={_BATCH}"),
            *("-o", model),
        )
        return str(report["steps"]), tool.perplexity(model, test)

    tool.tare("calibrate", *source, *tool.recipe_flags(_DYNAMIC, args.scratch), "-o", model)
    before = tool.tare_json("eval", *source, "--data", test)["perplexity"]
    rounded = tool.perplexity(model, test)
    print_head(args.model, "Steps", "Perplexity", "Gap closed")
    print_row("Float", "0", f"{before:.2f}", "")
    print_row("4 bits", "0", f"{rounded:.2f}", "")
    steps, adapted = trained(_FLOAT)
    print_row("Float", steps, f"{adapted:.2f}", "")
    for title in args.methods:
        steps, found = trained(RECIPES[title])
        closed = 1 - math.log(found / adapted) / math.log(rounded / before)
        print_row(title, steps, f"{found:.2f}", f"{closed:.0%}")
