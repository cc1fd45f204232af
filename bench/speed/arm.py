"""The instructions that each emulated AArch64 core multiplies with. Counts are not times."""

import re
import tempfile
from collections import Counter
from pathlib import Path

import tare_tool
from speed.turns import Schedule
from speed.workloads import Workloads
from tables import print_head, print_row

CORES = ("cortex-a53", "cortex-a72", "cortex-a55", "cortex-a76", "neoverse-v1")
# Masks and encodings, of the vector form and of the one by element. QEMU names only the first.
MULTIPLIERS = {
    "smull, smlal": (
        (0xBF20BC00, 0x0E208000),
        (0xBF007400, 0x0F002000),
    ),
    "sdot": ((0xBFE0FC00, 0x0E809400), (0xBFC0F400, 0x0F80E000)),
    "smmla": ((0xFFE0FC00, 0x4E80A400),),
}


def _kind(word: int) -> str:
    for kind, forms in MULTIPLIERS.items():
        if any(word & mask == encoding for mask, encoding in forms):
            return kind
    return "other"


def _executed(log: Path) -> Counter[str]:
    """QEMU lists a block's instructions once, and its address each time that it runs."""
    blocks: dict[int, Counter[str]] = {}
    runs: Counter[int] = Counter()
    block: Counter[str] = Counter()
    with log.open() as lines:
        for line in lines:
            if line.startswith("Trace"):
                runs[int(line.split("/")[1], 16)] += 1
            elif line.startswith("IN:"):
                block = Counter()
            elif found := re.match(r"0x(\w+): +(\w{8}) ", line):
                if not block:
                    blocks[int(found[1], 16)] = block
                block[_kind(int(found[2], 16))] += 1
    total: Counter[str] = Counter()
    for address, count in runs.items():
        total.update({kind: each * count for kind, each in blocks[address].items()})
    return total


def report(workloads: Workloads, _schedule: Schedule) -> None:
    """Of all that `tare validate` has a core do: to load the model, and to test it."""
    print_head("Model", "Core", *MULTIPLIERS, "All instructions")
    for name, workload in workloads.among(["resnet8"]):
        for core in CORES:
            with tempfile.TemporaryDirectory() as scratch:
                log = Path(scratch) / "trace"
                logging = ("env", "QEMU_LOG=in_asm,exec,nochain", f"QEMU_LOG_FILENAME={log}")
                tare_tool.tare("validate", workload.tare, "--on", f"aarch64:{core}", under=logging)
                counts = _executed(log)
            cells = (*(counts[kind] for kind in MULTIPLIERS), counts.total())
            print_row(name, core, *(f"{count / 1e6:.2f} M" for count in cells))
