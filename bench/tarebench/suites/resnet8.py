"""ResNet-8 on CIFAR-10 at each bit width, after post-training quantization or QAT."""

import statistics
from argparse import ArgumentParser, Namespace
from typing import Any

from tarebench import arguments, data, tool
from tarebench.tables import print_head, print_row

_BEST = ("--recipe", "best", "--samples", "1024")
METHODS = {
    "default": ("calibrate",),
    "best": ("calibrate", *_BEST),
    "qat": ("train",),
    "best-qat": ("train", *_BEST),
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_subset(parser, "--methods", METHODS)
    parser.add_argument(
        "--bits", nargs="+", type=arguments.bit_widths, default=["W8A8", "W4A8", "W4A4", "W2A4"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])


def quantize(args: Namespace, *command: tool.Argument) -> dict[str, Any]:
    """Tare writes no file, and so this fails, if the runtime and the simulator differ."""
    train, test = (data.cifar_file(args.data, part) for part in ("train", "test"))
    flags = ("--data", train, "--eval-data", test, "-o", args.scratch / "model.tare")
    return tool.tare_json(*command, data.resnet8(args.data), *flags)


def run(args: Namespace) -> None:
    print_head("Bits", "Method", "Float", "Median top-1", "By seed", "Bytes", "Logits that differ")
    for bits in args.bits:
        for method in args.methods:
            command = (*METHODS[method], *tool.bit_flags(bits))
            runs = [quantize(args, *command, "--seed", seed) for seed in args.seeds]
            top1 = [each["quantized"]["top1"] for each in runs]
            differ, values = (sum(each[key] for each in runs) for key in ("mismatches", "values"))
            print_row(
                *(bits, method, f"{runs[0]['float']['top1']:.2%}"),
                *(f"{statistics.median(top1):.2%}", ", ".join(f"{each:.2%}" for each in top1)),
                f"{max(each['quantized']['bytes'] for each in runs):,}",
                f"{differ} of {values:,}",
            )
