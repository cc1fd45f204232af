"""Compares every operator of the executor, and its gradients, with the CPU."""

import re

from programs import FOLDER, Programs
from report import CheckFailedError, Report


def check_operators(programs: Programs, report: Report) -> None:
    done = programs.run(FOLDER / "bin/operator_check", "--gtest_brief=1")
    passed = re.search(r"PASSED +\] (\d+) tests", done.stdout)
    if done.returncode != 0 or not passed:
        raise CheckFailedError(
            f"operator_check exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    report.text(f"All {passed[1]} tests of operators give the CPU's results and gradients.")
