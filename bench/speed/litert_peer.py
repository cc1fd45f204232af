"""LiteRT, with its XNNPACK delegate. It has no file of a dynamic model."""

from collections.abc import Iterator
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter

import tare_tool
from speed.peer import Contender, Grid
from speed.workloads import Arrays, Workload
from tare_tool import Floats


def exported(workload: Workload) -> Path:
    """LiteRT's own converter needs another PyTorch, so it gets Tare's graph."""
    return workload.kept(
        "int8.tflite", lambda path: tare_tool.tare("export", workload.tare, "-o", path)
    )


def _open(variant: str, file: Path, threads: int) -> Contender:
    litert = Interpreter(str(file), num_threads=threads)
    litert.allocate_tensors()
    [feed], [fetch] = litert.get_input_details(), litert.get_output_details()

    def run(sample: Arrays) -> Floats:
        litert.set_tensor(feed["index"], Grid(*feed["quantization"]).encode(sample["x"]))
        litert.invoke()
        return Grid(*fetch["quantization"]).decode(litert.get_tensor(fetch["index"]))

    return Contender(variant, run, litert.invoke, channels_last=True)


def contenders(workload: Workload, threads: int) -> Iterator[Contender]:
    if workload.tflite:
        yield _open("MLPerf's file", workload.tflite[1], threads)
    if not workload.is_dynamic:
        yield _open("Tare's export", exported(workload), threads)
