"""SmolLM2-135M with 4-bit weights in blocks: its size and its perplexity."""

import time
from argparse import ArgumentParser, Namespace

import numpy as np

from tarebench import arguments, arrays, jargon, tool
from tarebench.models.hub_models import SMOLLM2
from tarebench.models.published import MODELS
from tarebench.tables import print_head, print_row

_WINDOWS = 80
_DEFAULT, _WITH_DATA = "Blocks, no data", "Blocks, with data"
_NARROW = "weights.bits = 4\n"
RECIPES = {
    "8 bits": "",
    "4 bits, no blocks": _NARROW + "weights.block_size = 0",
    "Blocks, no GPTQ": _NARROW + "calibration.gptq = false",
    _DEFAULT: _NARROW,
    _WITH_DATA: _NARROW,
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_targets(parser)


def run(args: Namespace) -> None:
    source = MODELS["smollm2/dynamo"].fetch(args.work)
    text, scored = (
        jargon.windows(args.data, part, SMOLLM2)["input_ids"] for part in ("train", "test")
    )
    chosen = np.random.default_rng(0).permutation(text)[:_WINDOWS]
    train = arrays.save(args.scratch / "train.npz", {"ids": chosen})
    test = arrays.save(args.scratch / "test.npz", {"ids": scored})
    in_float = tool.perplexity(source, test)
    print_head("Weights", "File", "Perplexity", "Over float", "Calibration")
    print_row("Float", "", f"{in_float:.2f}", "", "")
    files = {title: args.work / f"smollm2, {title}.tare" for title in RECIPES}
    for title, file in files.items():
        recipe = tool.recipe_flags("extends = 'dynamic'\n" + RECIPES[title], args.scratch)
        data = ("--data", train) if title == _WITH_DATA else ()
        start = time.perf_counter()
        _, peak = tool.with_peak_mib("calibrate", source, *recipe, *data, "-o", file)
        cost = f"{time.perf_counter() - start:.0f} s, {peak / 1024:.1f} GiB"
        found = tool.perplexity(file, test)
        size = f"{file.stat().st_size / 1e6:.1f} MB"
        print_row(title, size, f"{found:,.2f}", f"{found / in_float - 1:+,.1%}", cost)
    short = arrays.save(args.scratch / "short.npz", {"ids": scored[:1, :9]})
    print(f"\nValues that differ: {tool.validate(files[_DEFAULT], short, 1, args.on)}")
