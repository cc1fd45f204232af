"""The stages of the check, each of which can run alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kernel_checks import check_kernels
from model_checks import Job, ModelChecks
from operator_checks import check_operators
from programs import FOLDER, Argument, Programs
from report import Report
from resume_checks import check_resume

DEMO = Job(FOLDER / "model.onnx", FOLDER / "data", FOLDER / "data")
# The most that a step with labels should take, as a share of PyTorch's QAT step.
TARGET_RATIO = 0.5


@dataclass(frozen=True)
class Setting:
    programs: Programs
    scratch: Path
    report: Report
    # From the command line. Where they are empty, each stage has its own.
    batch_sizes: Sequence[int]
    training_flags: dict[str, int]

    def training(self, weight_bits: int, activation_bits: int) -> tuple[Argument, ...]:
        # Distillation's first 64 steps do more, and should not set the median.
        epochs = 10 if self.programs.device == "cuda" else 2
        usual = {
            "--weight-bits": weight_bits,
            "--activation-bits": activation_bits,
            "--epochs": epochs,
        }
        flags = usual | self.training_flags
        return tuple(str(word) for pair in flags.items() for word in pair)

    def from_plain_start(self, weight_bits: int, activation_bits: int) -> tuple[Argument, ...]:
        """A few steps may not beat compensation, and so would say nothing of the gradients."""
        recipe = self.scratch / "plain.toml"
        recipe.write_text("calibration.compensation = false\n")
        return *self.training(weight_bits, activation_bits), "--recipe", recipe


def calibrate_and_train(
    setting: Setting, job: Job, batch_sizes: Sequence[int], flags: Sequence[Argument]
) -> dict[tuple[str, int], float]:
    """Returns the milliseconds of a step, by loss and batch size, for the runs that passed."""
    checks = ModelChecks(setting.programs, job, setting.scratch, setting.report)
    checks.calibrate("calibrate")
    losses = ["distill"] if checks.float_top1 is None else ["distill", "cross-entropy"]
    runs = [(loss, size) for loss in losses for size in setting.batch_sizes or batch_sizes]
    step_ms = {run: checks.train(*run, *flags) for run in runs}
    return {run: ms for run, ms in step_ms.items() if ms is not None}


def list_steps(step_ms: dict[tuple[str, int], float], report: Report) -> None:
    report.table("Loss", "Batch", "A step, in ms")
    for (loss, size), tare in step_ms.items():
        report.row(loss, str(size), f"{tare:.2f}")


def compare_steps(setting: Setting, network: str, step_ms: dict[tuple[str, int], float]) -> None:
    sizes = sorted({size for _, size in step_ms})
    pytorch = dict(zip(sizes, setting.programs.pytorch("step", network, *sizes), strict=True))
    report = setting.report
    report.text(
        "A training step, in ms. PyTorch's use cross-entropy. Tare's default loss, `distill`, "
        "also runs the float model as a teacher, so the target is not for it."
    )
    report.table("Loss", "Batch", "Tare", "PyTorch: float", "QAT", "Folded QAT", "Over QAT")
    for (loss, size), tare in step_ms.items():
        times = [tare, *(pytorch[size][kind] for kind in ("float", "qat", "folded qat"))]
        ratio = tare / pytorch[size]["qat"]
        mark = ", misses the target" if loss == "cross-entropy" and ratio > TARGET_RATIO else ""
        report.row(loss, str(size), *(f"{ms:.2f}" for ms in times), f"{ratio:.2f}{mark}")


def export(setting: Setting, network: str) -> Job:
    files = setting.programs.pytorch("export", network, setting.scratch)
    return Job(Path(files["model"]), Path(files["data"]), Path(files["eval_data"]))


def check_image_network(network: str, setting: Setting) -> None:
    job = export(setting, network)
    compare_steps(
        setting, network, calibrate_and_train(setting, job, [64], setting.from_plain_start(4, 8))
    )


def check_transformer(setting: Setting) -> None:
    job = replace(export(setting, "transformer"), flags=("--recipe", "dynamic"))
    flags = setting.training(4, 8)
    list_steps(calibrate_and_train(setting, job, [16], flags), setting.report)
    job = replace(job, flags=(*job.flags, *flags, "--batch-size", 16))
    check_resume(setting.programs, job, setting.scratch, setting.report)


def check_16_bits(setting: Setting) -> None:
    job = export(setting, "mobilenet_v2")
    list_steps(
        calibrate_and_train(setting, job, [64], setting.from_plain_start(4, 16)), setting.report
    )


def check_demo(setting: Setting) -> None:
    step_ms = calibrate_and_train(setting, DEMO, [32, 256], setting.from_plain_start(4, 4))
    compare_steps(setting, "demo", step_ms)


def check_demo_resume(setting: Setting) -> None:
    job = replace(DEMO, flags=setting.from_plain_start(4, 4))
    check_resume(setting.programs, job, setting.scratch, setting.report)


def check_best_recipe(setting: Setting) -> None:
    recipe = setting.scratch / "best.toml"
    methods = "calibration = { reconstruction_steps = 200, compensation = true }"
    recipe.write_text(f"extends = 'best'\n{methods}\n")
    checks = ModelChecks(setting.programs, DEMO, setting.scratch, setting.report)
    checks.calibrate("best", "--recipe", recipe, "--weight-bits", 4, "--activation-bits", 4)


def check_own_model(job: Job, setting: Setting) -> None:
    list_steps(calibrate_and_train(setting, job, [32], setting.training(4, 4)), setting.report)


# The most telling come first, for a run that is cut short.
STAGES: dict[str, Callable[[Setting], None]] = {
    "resnet18": partial(check_image_network, "resnet18"),
    "operators": lambda setting: check_operators(setting.programs, setting.report),
    "mobilenet": partial(check_image_network, "mobilenet_v2"),
    "transformer": check_transformer,
    "int16": check_16_bits,
    "resume": check_demo_resume,
    "best": check_best_recipe,
    "kernels": lambda setting: check_kernels(setting.programs, setting.report),
    "demo": check_demo,
}
