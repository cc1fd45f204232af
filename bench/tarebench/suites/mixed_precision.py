"""The bit widths that --max-size chooses for ResNet-8, beside uniform 3-bit weights."""

from argparse import ArgumentParser, Namespace

from tarebench import arguments
from tarebench.suites.resnet8 import quantize
from tarebench.tables import print_head, print_row


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)


def run(args: Namespace) -> None:
    command = ("calibrate", "--samples", 1024)
    uniform = quantize(args, *command, "--weight-bits", 3)
    found = quantize(args, *command, "--max-size", uniform["quantized"]["bytes"])
    chosen = " ".join(str(layer["weight_bits"]) for layer in found["search"]["layers"])
    print_head("Bits of the weights", "Top-1", "Bytes")
    for title, report in {"Uniform 3": uniform, f"Chosen: {chosen}": found}.items():
        print_row(title, f"{report['quantized']['top1']:.2%}", f"{report['quantized']['bytes']:,}")
