"""Measures in turns, so that a change in the machine's load falls on all alike."""

import statistics
import time
from argparse import ArgumentParser
from collections.abc import Callable, Mapping

from tarebench import arguments, tool

Series = list[float]


def add_rounds(parser: ArgumentParser) -> None:
    parser.add_argument("--rounds", type=arguments.positive, default=5)


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=arguments.positive, default=2)


def take_turns(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, Series]:
    results: dict[str, Series] = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            # The threads of the last one spin for a while.
            time.sleep(0.06)
            results[name].append(measure())
    return results


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds_of_tare(command: tuple[tool.Argument, ...], peaks: Series) -> float:
    """Also appends its peak memory, in MiB."""
    return seconds_of(lambda: peaks.append(tool.with_peak_mib(*command)[1]))


def ratios(ours: Series, theirs: Series) -> Series:
    return [a / b for a, b in zip(ours, theirs, strict=True)]


def spread(values: Series) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def typical(values: Series, unit: str) -> str:
    middle = statistics.median(values)
    return f"{middle:,.0f} {unit}" if middle >= 100 else f"{middle:.3g} {unit}"
