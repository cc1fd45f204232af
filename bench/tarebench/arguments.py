"""Command-line arguments that several suites take."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def bit_widths(text: str) -> str:
    if not re.fullmatch("W[2-8]A[2-8]", text):
        raise ArgumentTypeError("give the bits of weights and activations, such as W4A8")
    return text


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")


def add_work(parser: ArgumentParser) -> None:
    parser.add_argument("work", type=Path, help="keeps models between runs; empty it to start anew")


def add_subset(parser: ArgumentParser, flag: str, choices: Iterable[str]) -> None:
    names = list(choices)
    parser.add_argument(flag, nargs="+", choices=names, default=names, help="default: all")


def add_targets(parser: ArgumentParser) -> None:
    parser.add_argument("--on", default="host,aarch64,armv7", help="the CPUs of `tare validate`")


def add_limit(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=positive, help="a quick trial, on this many samples")
