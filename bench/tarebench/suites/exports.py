"""ResNet-8's exports in ONNX Runtime and LiteRT, beside Tare's own runtime."""

import sys
from argparse import ArgumentParser, Namespace

import numpy as np

from tarebench import arguments, arrays, data, scores, tool
from tarebench.peers.litert import LiteRt, LiteRtReference
from tarebench.peers.onnx_runtime import OnnxRuntime
from tarebench.tables import print_head, print_row

RUNTIMES: dict[str, type[OnnxRuntime | LiteRt]] = {
    "ONNX Runtime": OnnxRuntime,
    "LiteRT": LiteRt,
    "LiteRT, reference kernels": LiteRtReference,
}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    parser.add_argument("--bits", nargs="+", type=arguments.bit_widths, default=["W8A8", "W4A4"])
    arguments.add_limit(parser)


def run(args: Namespace) -> None:
    images, labels = data.cifar(args.data, "test", args.limit)
    test, model = arrays.save(args.scratch / "test.npz", {"x": images}), args.scratch / "model.tare"
    source = (data.resnet8(args.data), "--data", data.cifar_file(args.data, "train"))
    print_head("Bits", "Runtime", "Top-1", "Agreement", "Logits that differ", "By steps, at most")
    for bits in args.bits:
        tool.tare("calibrate", *source, *tool.bit_flags(bits), "-o", model)
        inspected = tool.tare_json("inspect", model)
        [feed], [fetch] = inspected["inputs"], inspected["outputs"]
        is_nhwc = list(images.shape[1:]) == feed["shape"][1:]
        inputs = {feed["name"]: images if is_nhwc else arrays.channels_first(images)}
        own = tool.outputs(model, test)
        print_row(bits, "Tare", f"{scores.top1(labels, own):.2%}", "", "", "")
        for name, runtime in RUNTIMES.items():
            exported = model.with_suffix(runtime.suffix)
            tool.tare("export", model, "-o", exported)
            loaded = runtime(exported)
            if loaded.float_products:
                sys.exit(f"{name} computes {loaded.float_products} in float")
            [logits] = arrays.in_calls(loaded, inputs, 1).values()
            steps = np.rint(np.abs(logits - own) / fetch["scale"])
            print_row(
                *(bits, name, f"{scores.top1(labels, logits):.2%}"),
                f"{scores.agreement(own, logits):.2%}",
                *(f"{np.mean(steps > 0):.1%}", f"{steps.max():.0f}"),
            )
