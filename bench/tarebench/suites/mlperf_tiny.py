"""MLPerf Tiny's TFLite models: their import, their accuracy in int8, and exactness."""

from argparse import ArgumentParser, Namespace

import numpy as np

from tarebench import arguments, arrays, data, scores, tool
from tarebench.peers import litert
from tarebench.tables import print_head, print_row

COMPARED_SAMPLES = 200
VALIDATED_SAMPLES = 32


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_subset(parser, "--models", data.TINY)
    arguments.add_targets(parser)


def _measure(name: str, args: Namespace) -> None:
    model, quantized = data.tiny_files(args.data, name)[0], args.scratch / "model.tare"
    split = data.tiny_split(args.data, name)
    calibration = arrays.save(args.scratch / "calibration.npz", {"x": split.calibration})
    test = arrays.save(args.scratch / "test.npz", {"x": split.test})
    tool.tare("calibrate", model, "--data", calibration, "-o", quantized)

    in_float, peer = tool.outputs(model, test), litert.SingleInput(model)
    wanted = np.concatenate([peer(sample[np.newaxis]) for sample in split.test[:COMPARED_SAMPLES]])
    top1 = ["", ""]
    if split.labels is not None:
        both = in_float, tool.outputs(quantized, test)
        top1 = [f"{scores.top1(split.labels, each):.2%}" for each in both]
    print_row(
        *(name, f"{scores.distance(wanted, in_float[:COMPARED_SAMPLES]):.0e}", *top1),
        str(tool.tare_json("inspect", quantized)["float_ops"]),
        tool.validate(quantized, test, VALIDATED_SAMPLES, args.on),
    )


def run(args: Namespace) -> None:
    print_head("Model", "From LiteRT", "Float", "int8", "Float operators", "Values that differ")
    for name in args.models:
        _measure(name, args)
