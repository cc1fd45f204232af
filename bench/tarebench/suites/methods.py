"""What each post-training method adds at W4A8, beside Sony's MCT and ONNX Runtime."""

from argparse import ArgumentParser, Namespace

import numpy as np
from torch import nn

from tarebench import arguments, data, tool
from tarebench.arrays import channels_first
from tarebench.comparison import SCORES, Comparison, imagenet_split
from tarebench.models import imagenet, resnet8
from tarebench.peers import mct, onnx_quantizer
from tarebench.tables import print_head, print_row

_NOTHING = "calibration.equalization = false\ncalibration.bias_correction = false\n"
# Each adds to the one before.
RECIPES = {
    "Min-max ranges": _NOTHING + "weights.observer = 'minmax'\nactivations.observer = 'minmax'",
    "+ MSE ranges": _NOTHING,
    "+ bias correction": "calibration.equalization = false",
    "+ equalization (default)": "",
    "+ scale search": "calibration.scale_search = true",
    "+ GPTQ": "calibration = { scale_search = true, gptq = true }",
    "+ reconstruction": "extends = 'best'\ncalibration.compensation = false",
}
_CIFAR_CALIBRATION = 1024


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", ("resnet8", "resnet18"))
    arguments.add_subset(parser, "--quantizers", ("tare", "onnxruntime", "mct"))
    parser.add_argument(
        "--mct-epochs", type=arguments.positive, default=20, help="of its learned rounding"
    )
    arguments.add_limit(parser)


def _load(name: str, args: Namespace) -> tuple[Comparison, nn.Module]:
    if name == "resnet18":
        model, split = imagenet.onnx_file(name, args.work), imagenet_split(args.data, args.limit)
        return Comparison(model, split, args.scratch), imagenet.load(name)
    (train, _), (test, labels) = data.cifar(args.data, "train"), data.cifar(args.data, "test")
    chosen = np.random.default_rng(0).permutation(train)[:_CIFAR_CALIBRATION]
    calibration, test = (channels_first(part[: args.limit]) for part in (chosen, test))
    model, split = data.resnet8(args.data), data.Split(calibration, test, labels[: args.limit])
    return Comparison(model, split, args.scratch), resnet8.load(model)


def run(args: Namespace) -> None:
    for name in args.models:
        task, module = _load(name, args)
        print_head(name, *SCORES)
        print_row("Float", *task.score(task.reference))
        if "tare" in args.quantizers:
            for title, recipe in RECIPES.items():
                unrepaired = f"{recipe}\nquality.repair = false"
                flags = (*tool.recipe_flags(unrepaired, args.scratch), *tool.bit_flags("W4A8"))
                print_row(title, *task.score(task.with_tare(*flags)))
        if "onnxruntime" in args.quantizers:
            for method in onnx_quantizer.METHODS:
                logits = task.with_onnx_runtime(method, "u8/s4")
                print_row(f"ONNX Runtime, {method}", *task.score(logits))
        if "mct" in args.quantizers:
            # At ImageNet's size, its estimate takes most of an hour. A trial has too few samples.
            hessian = name == "resnet8" and not args.limit
            for epochs in (0, args.mct_epochs):
                samples = task.split.calibration, task.split.test
                logits = mct.logits(module, *samples, 4, epochs, hessian)
                print_row(f"MCT, {epochs} epochs", *task.score(logits))
