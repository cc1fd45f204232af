"""Published models at 4-bit weights, from 250 images without labels, scored on others."""

import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tarebench import arguments, tool
from tarebench.models import imagenet
from tarebench.peers import mct
from tarebench.quality import vision
from tarebench.quality.task import FloatModel, Outputs, Task, outputs_like
from tarebench.tables import print_head, print_row

_classifier = partial(vision.classifier, samples=250)
# Each target takes the figures of a score.
MODELS: dict[str, tuple[Callable[[Path, Path], Task], Callable[..., bool]]] = {
    "blazeface": (vision.TASKS["blazeface"], lambda kept, new: kept >= 90 and new <= 10),
    "palm": (vision.TASKS["palm"], lambda kept, new: kept >= 90 and new <= 10),
    "face_mesh": (vision.face_mesh, lambda pixels: pixels <= 1.2),
    "selfie": (vision.selfie, lambda iou: iou >= 0.95),
    "resnet18": (partial(_classifier, "resnet18"), lambda gain, _: gain >= -1.5),
    "mobilenet_v2": (partial(_classifier, "mobilenet_v2"), lambda gain, _: gain >= -3),
}
CLASSIFIERS = ("resnet18", "mobilenet_v2")
METHODS = {
    "calibrate": ("calibrate",),
    "best": ("calibrate", "--recipe", "best"),
    "train": ("train",),
}


def _measure_mct(name: str, task: Task, wanted: Outputs, epochs: int) -> None:
    """MCT takes PyTorch's modules, which only the classifiers have."""
    start = time.perf_counter()
    found = mct.logits(imagenet.load(name), task.calibration, task.test, 4, epochs, hessian=False)
    minutes = (time.perf_counter() - start) / 60
    result = task.score(wanted, [found]).text
    print_row(name, f"MCT, {epochs} epochs", "", result, "W4A8", "", f"{minutes:.1f} min", "")


def _measure(name: str, args: Namespace) -> None:
    make, meets_target = MODELS[name]
    task = make(args.data, args.work)
    samples, test = args.scratch / "samples.npy", args.scratch / "test.npy"
    np.save(samples, task.calibration)
    np.save(test, task.test)
    wanted = FloatModel(task.model)(task.test)
    for epochs in args.mct_epochs if name in CLASSIFIERS else []:
        _measure_mct(name, task, wanted, epochs)
    for method in args.methods:
        for seed in args.seeds:
            file = args.scratch / "model.tare"
            start = time.perf_counter()
            try:
                printed, peak = tool.with_peak_mib(
                    *(*METHODS[method], task.model, "--data", samples, "--weight-bits", 4),
                    *("--seed", seed, "--threads", args.threads, "-o", file, "--json"),
                )
            except tool.ToolError as error:
                if "no better than a constant" not in str(error):
                    raise
                print_row(name, method, str(seed), "no better than a constant", *[""] * 4)
                continue
            minutes, report = (time.perf_counter() - start) / 60, json.loads(printed)
            score = task.score(wanted, outputs_like(wanted, file, test))
            print_row(
                *(name, method, str(seed)),
                score.text + ("" if meets_target(*score.figures) else ", MISSED"),
                report["precision"],
                f"{report.get('steps', 0):,}",
                f"{minutes:.1f} min, {peak:,.0f} MiB",
                f"{report['mismatches']} of {report['values']:,}",
            )


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", MODELS)
    arguments.add_subset(parser, "--methods", METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--mct-epochs", nargs="+", type=int, default=[], help="also runs MCT")
    parser.add_argument("--threads", type=arguments.positive, default=2)


def run(args: Namespace) -> None:
    print_head(
        "Model", "Method", "Seed", "Result", "Precision", "Steps", "Run", "Values that differ"
    )
    for name in args.models:
        _measure(name, args)
