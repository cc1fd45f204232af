"""Runs models in LiteRT."""

from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tarebench.arrays import Arrays, Floats
from tarebench.peers.quantization import Quantization


def _quantization_of(port: dict[str, Any]) -> Quantization:
    scale, zero_point = port["quantization"]
    return Quantization(scale, zero_point, port["dtype"])


class SingleInput:
    """A model with one input and one output. It needs no signature, which MLPerf's files lack."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self.litert = Interpreter(str(path), num_threads=threads)
        self.litert.allocate_tensors()

    def __call__(self, values: Floats) -> Floats:
        [feed], [fetch] = self.litert.get_input_details(), self.litert.get_output_details()
        self.litert.set_tensor(feed["index"], _quantization_of(feed).quantize(values))
        self.litert.invoke()
        output = self.litert.get_tensor(fetch["index"])
        return _quantization_of(fetch).dequantize(output)


class LiteRt:
    """A file from `tare export`, and the layers with weights that it computes in float."""

    suffix = ".tflite"
    kernels = OpResolverType.AUTO

    def __init__(self, path: Path) -> None:
        self.litert = Interpreter(str(path), experimental_op_resolver_type=self.kernels)
        types = {tensor["index"]: tensor["dtype"] for tensor in self.litert.get_tensor_details()}
        self.float_products = [
            op["op_name"]
            for op in self.litert._get_ops_details()
            if ("CONV" in op["op_name"] or "FULLY" in op["op_name"])
            and types[op["inputs"][0]] != np.int8
        ]
        self.inputs = [port["name"] for port in self.litert.get_input_details()]
        self.outputs = [port["name"] for port in self.litert.get_output_details()]

    def __call__(self, inputs: Arrays) -> Arrays:
        signature = self.litert.get_signature_runner()
        feeds = {
            name: _quantization_of(port).quantize(inputs[name])
            for name, port in signature.get_input_details().items()
        }
        outputs = signature(**feeds)
        return {
            name: _quantization_of(port).dequantize(outputs[name])
            for name, port in signature.get_output_details().items()
        }


class LiteRtReference(LiteRt):
    """The kernels that microcontrollers have."""

    kernels = OpResolverType.BUILTIN_REF
