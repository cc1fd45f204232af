"""The runtime's size on each architecture, and the memory that a model takes in it."""

import json
import re
import statistics
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tarebench import tool
from tarebench.files import existing
from tarebench.tables import print_head, print_row

KIT = tool.ROOT / "bazel-bin/bench/footprint_kit"
# QEMU's name for the core, or None for this machine's own.
CORES = {"x86_64": None, "aarch64": "cortex-a53", "armv7": "cortex-a7"}
PROCESSES = 21


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def kilobytes(count: float) -> str:
    return f"{count / 1000:,.0f} KB"


def newest_version(library: Path, prefix: str) -> str:
    """The newest version of a system library that one of the library's symbols asks for."""
    versions: list[str] = re.findall(rf"\b{prefix}_([\d.]+)", output_of("readelf", "-V", library))
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


def print_sizes() -> None:
    print_head("Architecture", "`libtare.so`", "`classify`", "glibc", "GLIBCXX")
    for architecture in CORES:
        library = KIT / f"libtare.so.1-{architecture}"
        print_row(
            architecture,
            kilobytes(library.stat().st_size),
            kilobytes((KIT / f"classify-{architecture}").stat().st_size),
            newest_version(library, "GLIBC"),
            newest_version(library, "GLIBCXX"),
        )


def print_model(model: Path, architecture: str) -> None:
    core = CORES[architecture]
    emulator: list[str | Path] = [KIT / f"qemu-{architecture}", "-cpu", core] if core else []
    command = [*emulator, KIT / f"footprint-{architecture}", model]
    runs = [json.loads(output_of(*command)) for _ in range(1 if core else PROCESSES)]
    median = {key: statistics.median(each[key] for each in runs) for key in runs[0]}
    native = [
        kilobytes(median["peak_resident"]),
        f"{median['load_ms']:.1f} ms",
        f"{median['context_ms']:.1f} ms",
    ]
    print_row(
        f"{model.stem}, {kilobytes(model.stat().st_size)}",
        architecture,
        *(kilobytes(median[key]) for key in ("packed_weights", "arena", "peak_heap")),
        # Under an emulator, these are the emulator's.
        *("" if core else cell for cell in native),
    )


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.tare")


def run(args: Namespace) -> None:
    models = [existing(model) for model in args.models]
    tool.bazel_build("//bench:footprint_kit")
    print_sizes()
    memory = ("Packed weights", "Arena", "Peak heap", "Peak resident")
    print_head("Model", "Architecture", *memory, "Load", "Context")
    for model in models:
        for architecture in CORES:
            print_model(model, architecture)
