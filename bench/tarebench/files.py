"""Files that a suite needs, or keeps for its next run."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path


def existing(path: Path) -> Path:
    if not path.is_file():
        sys.exit(f"{path} does not exist; docs/benchmarks.md says what each suite needs")
    return path


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    """Writes the file unless an earlier run left it. It appears whole or not at all."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_stem("partial-" + path.stem)
        with warnings.catch_warnings(action="ignore"):
            write(partial)
        partial.replace(path)
    return path
