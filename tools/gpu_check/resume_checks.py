"""Stops a training run, resumes it, and compares the file with an unbroken run's."""

import json
from pathlib import Path

from model_checks import Job
from programs import Programs
from report import CheckFailedError, Report


def check_resume(programs: Programs, job: Job, scratch: Path, report: Report) -> None:
    unbroken, resumed = scratch / "unbroken.tare", scratch / "resumed.tare"
    whole = programs.tare(programs.device, *job.command("train", unbroken))

    # The first checkpoint appears when the first epoch ends.
    command = programs.tare_command(programs.device, *job.command("train", resumed))
    done = programs.run(*command, stop_when=Path(f"{resumed}.checkpoint").exists)
    part = json.loads(done.stdout or "{}")
    if not part.get("stopped"):
        raise CheckFailedError(f"SIGTERM did not stop the run midway:\n{done.stderr}")
    programs.tare(programs.device, *job.command("train", resumed, "--resume"))

    # Otherwise both files would be from before the stop, and equal whatever resuming does.
    if whole["best_epoch"] * whole["steps"] <= part["steps"] * whole["epochs"]:
        raise CheckFailedError(f"no epoch after step {part['steps']} lowered the held-out loss")
    if resumed.read_bytes() != unbroken.read_bytes():
        raise CheckFailedError("the resumed run wrote another file than the unbroken one")
    report.text(
        f"`{job.model.name}`, stopped after {part['steps']} of {whole['steps']} steps and resumed, "
        "has the bytes of an unbroken run."
    )
