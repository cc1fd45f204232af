"""What the check prints, and the two ways in which it can go wrong."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class BadSetupError(Exception):
    """Bad input, or a machine that lacks something. Nothing more is checked."""


class CheckFailedError(Exception):
    """A wrong result, or a program that failed. The other checks still run."""


class Report:
    """Markdown on standard output, row by row, so that a run that is cut short leaves some."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._within: list[str] = []

    def text(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def table(self, *headings: str) -> None:
        print()
        self.row(*headings)
        print("|---" * len(headings) + "|", flush=True)

    def row(self, *cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Records a failure of the enclosed check, and goes on."""
        self._within.append(name)
        try:
            yield
        except CheckFailedError as error:
            self.failures.append(": ".join(self._within))
            print(f"FAILED: {self.failures[-1]}: {error}", file=sys.stderr, flush=True)
        finally:
            self._within.pop()
