"""The time and memory from a file to its first result, beside LiteRT."""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tarebench import tool
from tarebench.tables import print_head, print_row
from tarebench.timing import first_result, workloads
from tarebench.timing.turns import Series, ratios, spread, typical


def _library() -> str:
    if library := os.environ.get("TARE_LIBRARY"):
        return library
    tool.bazel_build("//sdk/runtime:shared_library")
    return str(tool.ROOT / "bazel-bin/sdk/runtime/libraries/libtare.so.1")


def _start(*arguments: str | Path) -> Series:
    command = [sys.executable, "-P", first_result.__file__, *arguments]
    printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return [float(number) for number in printed.stdout.split()]


def add_arguments(parser: ArgumentParser) -> None:
    workloads.add_arguments(parser, workloads.STATIC)


def run(args: Namespace) -> None:
    library = _library()
    # What any model costs, most of it for Python.
    trivial = workloads.trivial(args.work)
    fixed = min(_start(trivial.tare, library)[0] for _ in range(5))
    their_fixed = min(_start(trivial.exported(".tflite"))[0] for _ in range(5))
    print_head(
        "Model",
        "To the first result",
        "Over LiteRT's",
        "Less a trivial model's",
        "Peak memory",
        "Over LiteRT's",
    )
    for name in args.models:
        workload = workloads.load(name, args.data, args.work)
        exported = workload.exported(".tflite")
        rounds = [_start(workload.tare, library) + _start(exported) for _ in range(args.rounds)]
        ms, size, their_ms, their_size = (list(each) for each in zip(*rounds, strict=True))
        net = ratios([each - fixed for each in ms], [each - their_fixed for each in their_ms])
        cells = typical(ms, "ms"), spread(ratios(ms, their_ms)), spread(net)
        print_row(name, *cells, typical(size, "MB"), spread(ratios(size, their_size)))
