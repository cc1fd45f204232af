"""LiteRT, with its XNNPACK delegate. It has no file of a dynamic model."""

from collections.abc import Iterator
from pathlib import Path

from tarebench.peers.litert import SingleInput
from tarebench.timing.contender import Contender
from tarebench.timing.workloads import Workload


def _open(variant: str, file: Path, threads: int) -> Contender:
    model = SingleInput(file, threads)
    return Contender(
        variant, lambda sample: model(sample["x"]), model.litert.invoke, channels_last=True
    )


def contenders(workload: Workload, threads: int) -> Iterator[Contender]:
    if workload.tflite:
        yield _open("MLPerf's file", workload.tflite[1], threads)
    if not workload.is_dynamic:
        # LiteRT's own converter needs another PyTorch, so it gets Tare's graph.
        yield _open("Tare's export", workload.exported(".tflite"), threads)
