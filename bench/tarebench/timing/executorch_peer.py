"""ExecuTorch, with its XNNPACK quantizer and backend."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.passes.quantize_io_pass import quantize_input, quantize_output
from executorch.extension.pybindings import portable_lib
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from tarebench.arrays import Arrays, Floats
from tarebench.peers.quantization import Quantization
from tarebench.timing.contender import Contender
from tarebench.timing.workloads import Workload


def _lower(workload: Workload, path: Path) -> None:
    config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=workload.is_dynamic)
    graph = torch.export.export(workload.module, workload.example).module()
    quantizer = XNNPACKQuantizer().set_global(config)
    if workload.is_dynamic:
        # It would turn the integers of a mask's indices into floats.
        quantizer.transform_for_annotation = lambda model: model
    observed = prepare_pt2e(graph, quantizer)
    with torch.no_grad():
        for sample in workload.each_sample():
            observed(*map(torch.from_numpy, sample.values()))
    program = torch.export.export(convert_pt2e(observed), workload.example)
    # Like Tare's, its time leaves out the conversions at both ends.
    ends = []
    for expose_integers in (quantize_input, quantize_output):
        try:
            ends.append(() if workload.is_dynamic else expose_integers(program, 0)[:2])
        except ValueError:
            # That end is in float.
            ends.append(())
    program.graph_module.recompile()
    outputs = zip(
        program.graph_signature.output_specs, program.graph.output_node().args[0], strict=True
    )
    for spec, node in outputs:
        spec.arg.name = node.name
    (workload.folder / "ends.json").write_text(json.dumps(ends))
    edge = to_edge_transform_and_lower(
        program,
        partitioner=[XnnpackPartitioner()],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    path.write_bytes(edge.to_executorch().buffer)


def contenders(workload: Workload, threads: int) -> Iterator[Contender]:
    file = workload.kept("int8.pte", lambda path: _lower(workload, path))
    feed, fetch = (
        Quantization(*end) for end in json.loads((workload.folder / "ends.json").read_text())
    )
    portable_lib._unsafe_reset_threadpool(threads)
    program = portable_lib._load_for_executorch(str(file))
    feeds: list[torch.Tensor] = []

    def run(sample: Arrays) -> Floats:
        feeds[:] = [torch.from_numpy(feed.quantize(values)) for values in sample.values()]
        return fetch.dequantize(program.forward(feeds)[0].numpy())

    yield Contender("its own", run, lambda: program.forward(feeds))
