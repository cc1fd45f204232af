"""Checks and times the kernels, and times PyTorch's fake-quantize on the same shapes."""

import re

from programs import FOLDER, Programs
from report import CheckFailedError, Report

EXACT_ROW = re.compile(r"\| (.+) \| exact \| (\d+) x (\d+) \| ([\d.]+) \|")

# A kernel, and the keys of in_pytorch.py that do its job.
COUNTERPARTS = {
    "quantize, centered": ("tensor", "forward"),
    "quantize backward": ("tensor", "backward"),
    "quantize rows, centered": ("rows", "forward"),
    "weights backward": ("rows", "backward"),
}


def check_kernels(programs: Programs, report: Report) -> None:
    done = programs.run(FOLDER / "bin/kernel_check", "--device", programs.device)
    report.text(done.stdout.rstrip())
    if done.returncode != 0:
        raise CheckFailedError(f"kernel_check exited with {done.returncode}:\n{done.stderr}")
    rows = EXACT_ROW.findall(done.stdout)
    timed = {name: (int(height), int(width), float(ms)) for name, height, width, ms in rows}
    compare_with_pytorch(programs, timed, report)


def compare_with_pytorch(
    programs: Programs, timed: dict[str, tuple[int, int, float]], report: Report
) -> None:
    if missing := [name for name in COUNTERPARTS if name not in timed]:
        raise CheckFailedError(f"kernel_check has no time for: {'; '.join(missing)}")
    tensor, rows = timed["quantize, centered"], timed["quantize rows, centered"]
    pytorch = programs.pytorch("fake-quantize", tensor[0] * tensor[1], rows[0], rows[1])
    report.text(
        "PyTorch's fake-quantize on the same shapes, in ms. Tare's backward kernels also give the "
        "scale's gradient, which PyTorch does only for a learned scale."
    )
    report.table("Kernel", "Tare", "PyTorch, fixed scale", "PyTorch, learned scale")
    for name, (grids, direction) in COUNTERPARTS.items():
        fixed, learned = (pytorch[grids][scale][direction] for scale in ("fixed", "learned"))
        report.row(name, f"{timed[name][2]:.4f}", f"{fixed:.4f}", f"{learned:.4f}")
