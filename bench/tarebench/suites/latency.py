"""The time of a warm int8 call, beside LiteRT, ONNX Runtime and ExecuTorch."""

import statistics
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

from tarebench import arguments, tool
from tarebench.arrays import Floats
from tarebench.tables import print_head, print_row
from tarebench.timing import executorch_peer, litert_peer, onnx_runtime_peer, workloads
from tarebench.timing.contender import Contender, Peer
from tarebench.timing.turns import Series, ratios, seconds_of, spread, take_turns, typical
from tarebench.timing.workloads import NAMES, SAMPLES, Workload

PEERS: dict[str, Peer] = {
    "LiteRT": litert_peer.contenders,
    "ONNX Runtime": onnx_runtime_peer.contenders,
    "ExecuTorch": executorch_peer.contenders,
}
# A model whose outputs are less like the float model's is broken.
LEAST_COSINE = 0.8


def _cosine(workload: Workload, outputs: Floats) -> float:
    """Of what differs between the samples, so that a constant scores 0."""
    rows = (each.reshape(SAMPLES, -1) for each in (outputs, workload.float_outputs))
    a, b = ((each - each.mean(0)).ravel() for each in rows)
    return float(np.nan_to_num(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-30)))


def _check(workload: Workload, contender: Contender) -> float:
    samples = workload.each_sample(contender.channels_last)
    return _cosine(workload, np.concatenate([contender.run(sample) for sample in samples]))


def _trivial_call(trivial: Workload, peer: Peer) -> Callable[[], object]:
    contender = next(peer(trivial, 1))
    _check(trivial, contender)
    return contender.repeat


def _net_ms(call: Callable[[], object], trivial: Callable[[], object], seconds: float) -> float:
    """Without Python's share. That drifts, so it is timed in between."""
    call()
    call()
    times: Series = []
    idle: Series = []
    deadline = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        # In bursts, so that each finds its caches warm.
        burst = time.perf_counter() + seconds / 20
        while time.perf_counter() < burst:
            times.append(seconds_of(call))
        idle += [seconds_of(trivial) for _ in range(20)]
    return 1000 * (statistics.median(times) - statistics.median(idle))


def _time_in_tare(workload: Workload, threads: int, seconds: float) -> float:
    report = tool.tare_json("bench", workload.tare, "--threads", threads, "--seconds", seconds)
    return float(report["median_ms"])


def _race(
    name: str,
    workload: Workload,
    trivial: Workload,
    threads: int,
    args: Namespace,
    broken: list[str],
) -> dict[str, Series]:
    """Returns the times of Tare, and of each peer that has a sound file."""
    if _cosine(workload, tool.outputs(workload.tare, workload.data)) < LEAST_COSINE:
        raise SystemExit(f"Tare's {name} is far from the float model")
    measures: dict[str, Callable[[], float]] = {
        "Tare": partial(_time_in_tare, workload, threads, args.seconds)
    }
    for title, peer in PEERS.items():
        idle = _trivial_call(trivial, peer)
        for contender in peer(workload, threads):
            measure = partial(_net_ms, contender.repeat, idle, args.seconds)
            label = f"{title}, {contender.variant}"
            if (cosine := _check(workload, contender)) >= LEAST_COSINE:
                measures[label] = measure
            else:
                ms = measure()
                broken.append(f"{name}, {threads}: {label}: cosine {cosine:.2f}, {ms:.3g} ms")
    times = take_turns(measures, args.rounds).items()
    # The fastest of a peer comes last, and so stays.
    slowest_first = sorted(times, key=lambda each: -statistics.median(each[1]))
    return {label.split(",")[0]: series for label, series in slowest_first}


def add_arguments(parser: ArgumentParser) -> None:
    workloads.add_arguments(parser, NAMES)
    parser.add_argument("--threads", type=arguments.positive, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=0.25, help="of each turn")


def run(args: Namespace) -> None:
    trivial = workloads.trivial(args.work)
    leads: dict[int, Series] = {threads: [] for threads in args.threads}
    broken: list[str] = []
    print_head("Model", "Threads", "Tare", *PEERS, "Over the fastest")
    for name in args.models:
        workload = workloads.load(name, args.data, args.work)
        for threads in args.threads:
            times = _race(name, workload, trivial, threads, args, broken)
            ours = times.pop("Tare")
            lead = ratios(ours, min(times.values(), key=statistics.median))
            leads[threads].append(statistics.median(lead))
            cells = (typical(times[title], "ms") if title in times else "" for title in PEERS)
            print_row(name, str(threads), typical(ours, "ms"), *cells, spread(lead))
    print()
    for threads, each in leads.items():
        print(f"Geometric mean on {threads}: {statistics.geometric_mean(each):.2f}")
    for note in broken:
        print(f"Left out as broken: {note}")
