"""Pretrained ImageNet classifiers in int8, beside ONNX Runtime's quantizer."""

from argparse import ArgumentParser, Namespace

from tarebench import arguments
from tarebench.comparison import SCORES, Comparison, imagenet_split
from tarebench.models import imagenet
from tarebench.models.export import EXPORTERS
from tarebench.peers import onnx_quantizer
from tarebench.tables import print_head, print_row


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    arguments.add_subset(parser, "--models", imagenet.NETWORKS)
    parser.add_argument("--no-peer", action="store_true", help="leave ONNX Runtime's quantizer out")
    parser.add_argument("--exporter", choices=EXPORTERS, default="dynamo", help="of PyTorch")
    arguments.add_targets(parser)
    arguments.add_limit(parser)


def run(args: Namespace) -> None:
    split = imagenet_split(args.data, args.limit)
    models = {name: imagenet.onnx_file(name, args.work, args.exporter) for name in args.models}
    print_head("Model", "Quantizer", *SCORES, "Values that differ")
    for name, model in models.items():
        task = Comparison(model, split, args.scratch)
        print_row(name, "Float", *task.score(task.reference), "")
        print_row(
            name, "Tare", *task.score(task.with_tare("--recipe", "int8")), task.validate(1, args.on)
        )
        for method in () if args.no_peer else onnx_quantizer.METHODS:
            logits = task.with_onnx_runtime(method, "u8/u8")
            print_row(name, f"ONNX Runtime, {method}", *task.score(logits), "")
