"""Checks Tare's kernels, calibration and training on this machine's GPU, and times them.

Prints Markdown. Exits with 1 if a check failed, and with 2 if there is no usable GPU or PyTorch,
or the input is bad. A missed speed target is marked, but is no failure.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from model_checks import Job
from programs import Programs, find_pytorch
from report import BadSetupError, CheckFailedError, Report
from stages import DEMO, STAGES, Setting, check_own_model

TRAINING_FLAGS = ("--weight-bits", "--activation-bits", "--epochs")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tests the check itself")
    add("--stages", nargs="+", choices=STAGES, help="default: all of them, in this order")
    add("--time-limit", type=float, help="seconds for each stage (default: see the guide)")
    add("--model", type=Path, help="your own float model, in place of the stages' models")
    add("--data", type=Path, help="its data")
    add("--eval-data", type=Path, help="what it is scored and compared on (default: --data)")
    for flag in TRAINING_FLAGS:
        add(flag, type=int, dest=flag, metavar="N", help="for training, in place of each stage's")
    add("--batch-sizes", type=int, nargs="+", default=[], help="in place of each stage's")
    add("flags", nargs="*", help="after --, flags for every tare command, such as --preprocess")
    arguments = parser.parse_args()
    if arguments.model and not arguments.data:
        parser.error("--model needs --data")
    return arguments


def require_setup(programs: Programs, job: Job, scratch: Path) -> None:
    """Finds a missing GPU and bad input before the long part."""
    words = job.command("calibrate", scratch / "first.tare", "--samples", 8)
    try:
        programs.tare(programs.device, *words)
    except CheckFailedError as error:
        raise BadSetupError(f"the check cannot start: {error}") from None


def check(arguments: argparse.Namespace, scratch: Path, report: Report) -> None:
    pytorch, version = find_pytorch()
    # A user's model, or a CPU, may need any time.
    usual_limit = 86400 if arguments.model or arguments.device == "cpu" else 300
    programs_within = partial(Programs, pytorch, arguments.device, arguments.flags)

    stages: dict[str, Callable[[Setting], None]] = {}
    job = DEMO
    if arguments.model:
        job = Job(arguments.model, arguments.data, arguments.eval_data or arguments.data)
        stages[arguments.model.name] = partial(check_own_model, job)
    usual_stages = ["operators", "kernels"] if arguments.model else list(STAGES)
    stages |= {name: STAGES[name] for name in arguments.stages or usual_stages}
    require_setup(programs_within(usual_limit), job, scratch)

    values = vars(arguments)
    given = {flag: values[flag] for flag in TRAINING_FLAGS if values[flag] is not None}
    print(f"Tare's GPU check, with `--device {arguments.device}` and PyTorch {version}.")
    for name, stage in stages.items():
        report.text(f"## {name}")
        programs = programs_within(arguments.time_limit or usual_limit)
        with tempfile.TemporaryDirectory(dir=scratch) as folder, report.checking(name):
            stage(Setting(programs, Path(folder), report, arguments.batch_sizes, given))
        for warning in sorted(programs.warnings):
            report.text(f"**{warning}**")


def main() -> int:
    arguments = parse_arguments()
    report = Report()
    start = time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="tare_gpu_check.") as scratch:
            check(arguments, Path(scratch), report)
    except (BadSetupError, OSError) as error:
        print(f"check: {error}", file=sys.stderr)
        return 2
    verdict = f"FAILED: {'; '.join(report.failures)}" if report.failures else "Every check passed"
    report.text(f"{verdict}. It took {time.monotonic() - start:.0f} s.")
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
