"""Published models quantized without flags, each scored in its own terms on unseen samples."""

import json
import statistics
import sys
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from tarebench import arguments, tool
from tarebench.quality import audio, vision
from tarebench.quality.task import FloatModel, Task, outputs_like
from tarebench.tables import print_head, print_row
from tarebench.timing import turns

TASKS = vision.TASKS | audio.TASKS


def _ms_in_tare(model: Path) -> float:
    return float(tool.tare_json("bench", model, "--seconds", 0.2)["median_ms"])


def _ms_in_peer(model: FloatModel, task: Task) -> float:
    call = partial(model.call, task.test[0])
    calls = max(int(0.2 / turns.seconds_of(call)), 1)
    return 1000 * statistics.median(turns.seconds_of(call) for _ in range(calls))


def _measure(name: str, args: Namespace) -> tuple[bool, float]:
    """Prints the model's row. Returns whether it meets its target, and its time over int8's."""
    task, scratch = TASKS[name](args.data, args.work), args.scratch
    np.save(scratch / "calibration.npy", task.calibration[: task.few])
    np.save(scratch / "test.npy", task.test)
    plain, default = scratch / "int8.tare", args.work / f"{name}.default.tare"
    calibrate = ("calibrate", task.model, "--data", scratch / "calibration.npy", "--threads", 2)
    # It may be no better than a constant, which only this floor allows.
    tool.tare(*calibrate, "--recipe", "int8", "--floor", 0, "-o", plain)
    start = time.perf_counter()
    printed, peak = tool.with_peak_mib(*calibrate, "-o", default, "--json")
    seconds = time.perf_counter() - start

    peer = FloatModel(task.model)
    wanted = peer(task.test)
    before, after = (
        task.score(wanted, outputs_like(wanted, each, scratch / "test.npy"))
        for each in (plain, default)
    )
    measures = {each.name: partial(_ms_in_tare, each) for each in (default, plain)}
    ours, *others = turns.take_turns(
        measures | {"peer": partial(_ms_in_peer, peer, task)}, args.rounds
    ).values()
    over_int8, over_peer = (statistics.median(turns.ratios(ours, other)) for other in others)
    print_row(
        name,
        before.text,
        after.text + ("" if after.meets_target else ", MISSED"),
        json.loads(printed)["precision"],
        f"{over_int8:.2f}",
        f"{over_peer:.2f}",
        f"{seconds:.0f} s, {peak:,.0f} MiB",
    )
    return after.meets_target, over_int8


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", TASKS)
    turns.add_rounds(parser)


def run(args: Namespace) -> None:
    times = ("Time over int8", "Over its own runtime's float")
    print_head("Model", "Plain int8", "Default", "Precision", *times, "Calibration")
    met, ratios = zip(*(_measure(name, args) for name in args.models), strict=True)
    mean = statistics.geometric_mean(ratios)
    print(f"\n{sum(met)} of {len(met)} meet their targets, in {mean:.2f} times the time of int8.")
    if not all(met):
        sys.exit(1)
