"""SmolLM2-135M with 4-bit weights in blocks: its perplexity, and its time beside 8 bits."""

import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from tarebench import arguments, arrays, jargon, tool
from tarebench.models.hub_models import SMOLLM2
from tarebench.models.published import MODELS
from tarebench.tables import print_head, print_row
from tarebench.timing import turns

_WINDOWS = 80
_WIDE, _DEFAULT, _WITH_DATA = "8 bits", "Blocks, no data", "Blocks, with data"
_NARROW = "weights.bits = 4\n"
RECIPES = {
    _WIDE: "",
    "4 bits, no blocks": _NARROW + "weights.block_size = 0",
    "Blocks, no GPTQ": _NARROW + "calibration.gptq = false",
    _DEFAULT: _NARROW,
    _WITH_DATA: _NARROW,
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_targets(parser)
    turns.add_rounds(parser)


def _milliseconds(file: Path, tokens: int, threads: int) -> float:
    flags = ("--dim", f"length={tokens}", "--threads", threads, "--seconds", 0.5)
    return float(tool.tare_json("bench", file, *flags)["median_ms"])


def _print_times(files: dict[str, Path], rounds: int) -> None:
    print_head("Tokens in a call", "Threads", "8 bits", "4 bits", "Speed-up")
    for tokens, threads in ((1, 1), (1, 2), (128, 1), (128, 2)):
        measures = {
            title: partial(_milliseconds, files[title], tokens, threads)
            for title in (_WIDE, _DEFAULT)
        }
        wide, narrow = turns.take_turns(measures, rounds).values()
        times = (turns.typical(each, "ms") for each in (wide, narrow))
        print_row(str(tokens), str(threads), *times, turns.spread(turns.ratios(wide, narrow)))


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
    _print_times(files, args.rounds)
    short = arrays.save(args.scratch / "short.npz", {"ids": scored[:1, :9]})
    print(f"\nValues that differ: {tool.validate(files[_DEFAULT], short, 1, args.on)}")
