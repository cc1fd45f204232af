"""Exported files, as ONNX Runtime and LiteRT see and run them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Arrays = dict[str, np.ndarray]


def in_calls(call: Callable[[Arrays], Arrays], inputs: Arrays, batch: int) -> Arrays:
    """Stacks the outputs of calls on `batch` samples at a time."""
    count = len(next(iter(inputs.values())))
    results = [
        call({name: array[start : start + batch] for name, array in inputs.items()})
        for start in range(0, count, batch)
    ]
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


class OnnxRuntime:
    suffix = ".onnx"

    def __init__(self, path: Path) -> None:
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(path.with_suffix(".optimized"))
        self.session = onnxruntime.InferenceSession(path, options)
        optimized = onnx.load(options.optimized_model_filepath, format="protobuf")
        products = {"Conv", "FusedConv", "Gemm", "FusedGemm", "MatMul"}
        self.float_products = [
            node.name for node in optimized.graph.node if node.op_type in products
        ]
        self.inputs = [port.name for port in self.session.get_inputs()]
        self.outputs = [port.name for port in self.session.get_outputs()]

    def __call__(self, inputs: Arrays) -> Arrays:
        return dict(zip(self.outputs, self.session.run(None, inputs), strict=True))


class LiteRt:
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
        codes = {}
        for name, port in signature.get_input_details().items():
            scale, zero_point = port["quantization"]
            codes[name] = inputs[name]
            if scale:
                steps = np.rint(inputs[name] * (1 / np.float32(scale))) + zero_point
                codes[name] = steps.clip(-128, 127).astype(np.int8)
        outputs: Arrays = signature(**codes)
        for name, port in signature.get_output_details().items():
            scale, zero_point = port["quantization"]
            if scale:
                outputs[name] = (outputs[name].astype(np.float32) - zero_point) * np.float32(scale)
        return outputs


class LiteRtReference(LiteRt):
    """The kernels that microcontrollers have."""

    kernels = OpResolverType.BUILTIN_REF
