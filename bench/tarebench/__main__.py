"""Parses a suite's arguments and runs it. `bench/run` has checked its name."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from tarebench import tool


def main(name: str, *arguments: str) -> None:
    suite = importlib.import_module(f"tarebench.suites.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(f"bench/run {name}", description=suite.__doc__)
    suite.add_arguments(parser)
    args = parser.parse_args(arguments)
    tool.build()
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        suite.run(args)


main(*sys.argv[1:])
