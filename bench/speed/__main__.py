"""Times Tare beside LiteRT, ONNX Runtime, ExecuTorch and PyTorch, in interleaved rounds."""

import argparse
from pathlib import Path

import tare_tool
from speed import arm, calibration, latency, scaling, startup, training
from speed.turns import Schedule
from speed.workloads import NAMES, Workloads

PARTS = {
    "latency": latency.report,
    "startup": startup.report,
    "calibration": calibration.report,
    "simulator": calibration.report_simulator,
    "training": training.report,
    "scaling": scaling.report,
    "arm": arm.report,
}


def main() -> None:
    parser = argparse.ArgumentParser("bench/measure_speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/measurements.md describes")
    parser.add_argument("work", type=Path, help="keeps the models; empty it to make them anew")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--models", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.25, help="of each turn, for latency")
    args = parser.parse_args()
    for needed in ("cifar10", "imagenet500", "kws", "mlperf_tiny"):
        if not (args.data / needed).is_dir():
            parser.error(f"{args.data / needed} does not exist")
    if min(args.rounds, *args.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")

    tare_tool.build()
    workloads = Workloads(args.data, args.work, args.models)
    for part in args.parts:
        PARTS[part](workloads, Schedule(args.rounds, args.seconds, args.threads))


main()
