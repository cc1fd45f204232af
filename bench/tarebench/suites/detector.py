"""How many of a float detector's boxes survive int8, beside ONNX Runtime's quantizer.

It first trains a narrow YOLOv8-shaped detector on scenes of Fashion-MNIST. It exits 1 if Tare
keeps too few boxes, or if a CPU computes other values than the simulator.
"""

import sys
from argparse import ArgumentParser, Namespace

from tarebench import arguments, data
from tarebench.comparison import Comparison
from tarebench.detection import boxes, training
from tarebench.detection.scenes import Scenes
from tarebench.files import kept
from tarebench.models.export import export, image_model
from tarebench.peers import onnx_quantizer
from tarebench.tables import print_head, print_row

CALIBRATION_SCENES, TEST_SCENES, VALIDATED_SCENES = 256, 1000, 8
LEAST_KEPT, LEAST_MEAN_IOU = 0.97, 0.95
# The detector's first such node ends its learned layers.
DECODING_STARTS_AT = "Reshape"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_data(parser)
    arguments.add_work(parser)
    parser.add_argument("--steps", type=int, default=2400, help="of training; at least 20")
    arguments.add_targets(parser)
    arguments.add_limit(parser)


def run(args: Namespace) -> None:
    if args.steps < 20:
        sys.exit("--steps must be at least 20")
    supply = Scenes(args.data, "train", seed=0)
    calibration = supply.draw(CALIBRATION_SCENES)[0][: args.limit]
    images, objects = Scenes(args.data, "t10k", seed=1).draw(args.limit or TEST_SCENES)
    model = kept(
        args.work / f"detector-{args.steps}.onnx",
        lambda path: export(
            image_model(training.train(supply, args.steps), images.shape[1:]), "dynamo", path
        ),
    )

    task = Comparison(model, data.Split(calibration, images), args.scratch)
    outputs = {"Float": task.reference, "Tare": task.with_tare()}
    print(f"Values that differ: {task.validate(VALIDATED_SCENES, args.on)}")
    # By default, boxes and scores share one scale; a careful user leaves the decoding in float.
    outputs["ONNX Runtime, MinMax, whole graph"] = task.with_onnx_runtime("MinMax", "u8/u8")
    for method in onnx_quantizer.METHODS:
        title = f"ONNX Runtime, {method}, decoding in float"
        outputs[title] = task.with_onnx_runtime(method, "u8/u8", DECODING_STARTS_AT)

    found = {name: boxes.detect(output) for name, output in outputs.items()}
    print_head("Quantizer", "Float boxes kept", "Extra", "Mean IoU", "Precision", "Recall")
    for name, each in found.items():
        same, right = boxes.match(found["Float"], each), boxes.match(boxes.truth(objects), each)
        print_row(
            *(name, f"{same.recall:.2%} of {same.wanted:,}", str(same.extra)),
            *(f"{same.mean_iou:.4f}", f"{right.precision:.1%}", f"{right.recall:.1%}"),
        )
    ours = boxes.match(found["Float"], found["Tare"])
    if ours.recall < LEAST_KEPT or ours.mean_iou < LEAST_MEAN_IOU:
        sys.exit(f"Tare must keep {LEAST_KEPT:.0%} of the boxes, at a mean IoU of {LEAST_MEAN_IOU}")
