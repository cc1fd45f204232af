"""From a file to the first result, beside LiteRT on the same graph."""

import os
import subprocess
import sys
from pathlib import Path

from speed import litert_peer
from speed.turns import Schedule, Series, ratios, spread, typical
from speed.workloads import NAMES, Workloads
from tables import print_head, print_row
from tare_tool import ROOT


def _library() -> str:
    if library := os.environ.get("TARE_LIBRARY"):
        return library
    subprocess.run(["./bazelw", "build", "//sdk/runtime:shared_library"], cwd=ROOT, check=True)
    return str(ROOT / "bazel-bin/sdk/runtime/libraries/libtare.so.1")


def _start(*arguments: str | Path) -> Series:
    command = [sys.executable, "-P", Path(__file__).with_name("first_result.py"), *arguments]
    printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return [float(number) for number in printed.stdout.split()]


def report(workloads: Workloads, schedule: Schedule) -> None:
    library = _library()
    # What any model costs, most of it for Python.
    trivial = workloads.trivial()
    fixed = min(_start(trivial.tare, library)[0] for _ in range(5))
    their_fixed = min(_start(litert_peer.exported(trivial))[0] for _ in range(5))
    print_head(
        "Model",
        "To the first result",
        "Over LiteRT's",
        "Less a trivial model's",
        "Peak memory",
        "Over LiteRT's",
    )
    for name, workload in workloads.among([name for name in NAMES if name != "minilm"]):
        exported = litert_peer.exported(workload)
        rounds = [_start(workload.tare, library) + _start(exported) for _ in range(schedule.rounds)]
        ms, size, their_ms, their_size = (list(each) for each in zip(*rounds, strict=True))
        net = ratios([each - fixed for each in ms], [each - their_fixed for each in their_ms])
        cells = typical(ms, "ms"), spread(ratios(ms, their_ms)), spread(net)
        print_row(name, *cells, typical(size, "MB"), spread(ratios(size, their_size)))
