"""Writes testdata/: tiny ONNX models, their inputs, and what ONNX Runtime computes from them.

Needs numpy, onnx, onnxruntime, onnxscript and torch.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import nn
from torch.nn import functional

FOLDER = Path(__file__).parent / "testdata"
RANDOM = np.random.default_rng(0)

Floats = NDArray[np.float32]


def normal(*shape: int) -> Floats:
    return RANDOM.standard_normal(shape, np.float32)


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """Builds a model. An operand is a tensor's name, or else a constant."""

    def __init__(self, opset: int, **inputs: list[int | str]) -> None:
        self.opset = opset
        self.inputs = inputs
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, op: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"t{len(self.nodes)}"
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        array = np.array(value, np.float32) if isinstance(value, float) else value
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def batch_norm(self, x: str, gamma: list[float], name: str = "") -> str:
        count = len(gamma)
        statistics = normal(count), normal(count), np.abs(normal(count)) + 0.5
        return self("BatchNormalization", x, np.array(gamma, np.float32), *statistics, name=name)

    def model(self, *outputs: str) -> onnx.ModelProto:
        def port(name: str, shape: list[int | str] | None = None) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        inputs = [port(name, shape) for name, shape in self.inputs.items()]
        graph = helper.make_graph(
            self.nodes, "test", inputs, [port(name) for name in outputs], self.constants
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def windows() -> onnx.ModelProto:
    g = Graph(11, x=[1, 4, 9, 8])
    x = g("Conv", "x", normal(6, 2, 3, 2) / 3, group=2, dilations=[2, 1], pads=[2, 0, 1, 1])
    x = g("Relu", g.batch_norm(x, [1, 0.5, -1, 2, 1, 1]))
    x = g("Pad", x, ints(0, 0, 0, 1, 0, 0, 1, 0))
    x = g("Conv", x, normal(6, 1, 3, 3) / 3, normal(6), group=6, auto_pad="SAME_LOWER")
    x = g("MaxPool", g("Clip", x, -1.0, 6.0), kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    counted = g("AveragePool", x, name="counted", count_include_pad=1, **window)
    x = g("AveragePool", x, name="uncounted", count_include_pad=0, **window)
    dense = g("Gemm", g("Flatten", x), normal(5, 54), normal(5), name="dense", transB=1, alpha=0.5)
    # Before opset 13, this spans all axes but the first.
    softmax = g("Softmax", g("Pad", x, ints(0, 0, 0, 0, 0, 0, 0, 1), 0.5), name="softmax")
    return g.model(counted, x, dense, softmax)


def arithmetic() -> onnx.ModelProto:
    g = Graph(21, x=["batch", 3, "height", "width"], gain=["batch", 1, 1, 1])
    x = g("Conv", "x", normal(4, 3, 1, 1), normal(4))
    gate = g("Sigmoid", g("GlobalAveragePool", x))
    x = g("Add", g("Mul", x, gate), g("Sub", normal(4, 1, 1), x))
    x = g("Concat", x, g("Mul", "x", "gain"), axis=1)
    means = g("ReduceMean", x, ints(1, 3), name="means", keepdims=0)
    batch = g("Slice", g("Shape", x), ints(0), ints(1))
    x = g("Reshape", g("Transpose", x, perm=[0, 2, 3, 1]), g("Concat", batch, ints(-1, 7), axis=0))
    x = g("Add", g("MatMul", x, normal(7, 3) / 3), normal(3), name="dense")
    # From opset 13, this spans the last axis.
    return g.model(g("Softmax", x, name="softmax"), x, means)


def folding() -> onnx.ModelProto:
    """One weight and bias serve two layers, and a batch norm is not its input's only reader."""
    g = Graph(17, x=["batch", 2, 3, 3])
    weights, bias = g.constant(normal(4, 2, 2, 2)), g.constant(normal(4))
    folded = g.batch_norm(g("Conv", "x", weights, bias), [0, -1, 1, 2], "folded")
    x = g("Conv", g("Mul", "x", 100.0), weights, bias)
    return g.model(folded, g.batch_norm(x, [2, 1, 0, -1], "apart"), g("Relu", x, name="relu"))


def activations() -> onnx.ModelProto:
    g = Graph(20, x=["batch", 8])
    anywhere = ["Abs", "Celu", "Cos", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish"]
    anywhere += ["LeakyRelu", "Mish", "Neg", "Selu", "Sigmoid", "Sin", "Softplus", "Softsign"]
    outputs = [g(op, "x", name=op) for op in [*anywhere, "Tanh"]]
    outputs += [g(op, g("Softplus", "x"), name=op) for op in ["Log", "Reciprocal", "Sqrt"]]
    outputs.append(g("Gelu", "x", name="GeluTanh", approximate="tanh"))
    outputs.append(g("PRelu", "x", 0.25, name="PRelu"))
    outputs.append(g("Mul", "x", g("Sigmoid", "x"), name="Silu"))
    return g.model(*outputs)


def sampling() -> onnx.ModelProto:
    g = Graph(19, x=["batch", 3, 5, 4])
    slopes = np.abs(normal(3, 1, 1))
    outputs = [g("PRelu", "x", slopes, name="prelu"), g("Min", "x", normal(5, 4), name="min")]
    outputs.append(g("Max", "x", g("ReduceMean", "x", ints(1)), name="max"))
    for mode in "reflect", "edge", "wrap":
        outputs.append(g("Pad", "x", ints(0, 0, 1, 2, 0, 1, 3, 0), name=mode, mode=mode))
    outputs.append(g("Pad", "x", ints(0, 0, -1, 2, 0, 0, 1, -2), 0.5, name="crop"))
    outputs.append(g("Slice", "x", ints(1, -2), ints(9, -9), ints(2, 3), ints(2, -1), name="slice"))
    outputs.append(g("Gather", "x", np.array([[4, 0], [1, 1]]), name="gather", axis=2))
    outputs.append(g("Tile", "x", ints(1, 2, 1, 2), name="tile"))
    outputs.append(g("Expand", g("ReduceMean", "x", ints(2)), ints(3, 1), name="expand"))
    g.nodes.append(helper.make_node("Split", ["x"], ["two", "one"], axis=1, num_outputs=2))
    for name, size, mode, coordinates, rounding in [
        ("doubled", [2.0, 2.0], "nearest", "asymmetric", "floor"),
        ("scaled", [1.5, 0.8], "nearest", "half_pixel", "round_prefer_floor"),
        ("ceiled", [8, 3], "nearest", "align_corners", "ceil"),
        ("corners", [7, 9], "linear", "align_corners", "floor"),
        ("blended", [2.0, 3.0], "linear", "half_pixel", "floor"),
        ("shrunk", [3, 3], "linear", "pytorch_half_pixel", "floor"),
        ("legacy", [8, 6], "linear", "asymmetric", "floor"),
    ]:
        stated = [np.array(size, np.float32)] if isinstance(size[0], float) else ["", ints(*size)]
        modes = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
        outputs.append(g("Resize", "x", "", *stated, name=name, axes=[2, 3], mode=mode, **modes))
    # Each channel is the largest somewhere, and by far.
    apart = np.eye(3, dtype=np.float32)[RANDOM.integers(3, size=(5, 4))].transpose(2, 0, 1) * 20
    positions = g("ArgMax", g("Add", "x", apart), axis=1, keepdims=0)
    labels = g("Unsqueeze", g("Cast", positions, name="arg_max", to=1), ints(1))
    labels = g("Resize", labels, "", np.array([1, 1, 2, 2], np.float32))
    return g.model(
        *outputs, "two", "one", "arg_max", g("Cast", g("Cast", labels, to=7), name="map", to=1)
    )


def upsampling() -> onnx.ModelProto:
    g = Graph(17, x=["batch", 4, "height", "width"])
    up = g("ConvTranspose", "x", normal(4, 3, 4, 4) / 4, strides=[2, 2], pads=[1, 1, 1, 1])
    up = g("Relu", g.batch_norm(up, [1, -1, 2]), name="normalized")
    uneven = {"strides": [2, 3], "pads": [1, 0, 1, 2], "output_padding": [1, 0]}
    grouped = g(
        "ConvTranspose", "x", normal(4, 3, 3, 2), normal(6), name="grouped", group=2, **uneven
    )
    same = {"strides": [2, 1], "auto_pad": "SAME_LOWER", "dilations": [1, 2]}
    lower = g("ConvTranspose", "x", normal(4, 2, 3, 3), name="lower", **same)
    row = g(
        "ConvTranspose",
        g("ReduceMean", "x", axes=[2], keepdims=0),
        normal(4, 2, 6),
        name="row",
        strides=[3],
    )
    size = g(
        "Concat",
        g("Slice", g("Shape", "x"), ints(0), ints(2)),
        g("Slice", g("Shape", up), ints(2), ints(4)),
        axis=0,
    )
    joined = g("Concat", up, g("Resize", "x", "", "", size, mode="linear"), axis=1)
    return g.model(up, grouped, lower, row, g("Conv", joined, normal(2, 7, 1, 1), name="joined"))


def detector() -> onnx.ModelProto:
    """Two levels of a head like YOLOv8's, with 4 bins to a side and 3 classes."""
    g = Graph(17, x=["batch", 3, 16, 16])

    def conv(x: str, inputs: int, outputs: int, stride: int = 1) -> str:
        weights = normal(outputs, inputs, 3, 3) / np.float32(np.sqrt(5 * inputs))
        return g("Conv", x, weights, normal(outputs) / 4, strides=[stride] * 2, pads=[1] * 4)

    x, levels, anchors, strides = "x", [], [], []
    for inputs, stride, side in (3, 4, 4), (8, 2, 2):
        x = conv(x, inputs, 8, stride)
        x = g("Mul", x, g("Sigmoid", x))
        both = g("Concat", conv(x, 8, 16), conv(x, 8, 3), axis=1)
        levels.append(g("Reshape", both, ints(0, 19, -1)))
        anchors.append(np.indices((side, side), np.float32)[::-1].reshape(1, 2, -1) + 0.5)
        strides.append(np.full((1, side * side), 640 / side, np.float32))
    split = [g("Concat", *levels, axis=2), g.constant(ints(16, 3))]
    g.nodes.append(helper.make_node("Split", split, ["bins", "logits"], axis=1))
    bins = g("Transpose", g("Reshape", "bins", ints(0, 4, 4, -1)), perm=[0, 2, 1, 3])
    places = np.arange(4, dtype=np.float32).reshape(1, 4, 1, 1)
    sides = g("Reshape", g("Conv", g("Softmax", bins, axis=1), places), ints(0, 4, -1))
    centres = np.concatenate(anchors, 2)
    low = g("Sub", centres, g("Slice", sides, ints(0), ints(2), ints(1)))
    high = g("Add", centres, g("Slice", sides, ints(2), ints(4), ints(1)))
    boxes = g("Concat", g("Div", g("Add", low, high), 2.0), g("Sub", high, low), axis=1)
    boxes = g("Mul", boxes, np.concatenate(strides, 1), name="boxes")
    return g.model(g("Concat", boxes, g("Sigmoid", "logits", name="scores"), name="y", axis=1))


class Network(nn.Module):
    """A residual block, a channel shuffle and a classifier, as people write them."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.BatchNorm2d(4), nn.SiLU())
        self.block = nn.Sequential(nn.Conv2d(4, 4, 3, 1, 1, groups=4), nn.ReLU6())
        self.head = nn.Sequential(nn.Linear(16, 8), nn.BatchNorm1d(8), nn.GELU(), nn.Linear(8, 5))
        for norm in self.stem[1], self.head[1]:
            norm.running_mean.normal_(0, 0.1)
            norm.running_var.uniform_(0.1, 0.5)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.stem(x)
        x = x + self.block(x)
        batch, channels, height, width = x.shape
        x = x.view(batch, 2, channels // 2, height, width).transpose(1, 2)
        x = functional.avg_pool2d(x.reshape(batch, channels, height, width), 2)
        return self.head(x.flatten(1))


def exported(dynamo: bool) -> onnx.ModelProto:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        torch.onnx.export(
            Network().eval(),
            (torch.zeros(4, 3, 8, 8),),
            path,
            input_names=["x"],
            output_names=["logits"],
            dynamo=dynamo,
            dynamic_shapes=({0: torch.export.Dim("batch")},) if dynamo else None,
            verbose=False,
        )
        model = onnx.load(path)
    # These hold stack traces, with the paths of whoever ran the export.
    for entry in [model.graph, *model.graph.node, *model.graph.value_info]:
        entry.ClearField("metadata_props")
    return model


def write(name: str, model: onnx.ModelProto, batch: int = 1, **inputs: Floats) -> None:
    session = onnxruntime.InferenceSession(model.SerializeToString())
    results = [
        session.run(None, {key: array[start : start + batch] for key, array in inputs.items()})
        for start in range(0, len(inputs["x"]), batch)
    ]
    outputs = {
        port.name: np.concatenate([result[i] for result in results])
        for i, port in enumerate(session.get_outputs())
    }
    onnx.save(model, FOLDER / f"{name}.onnx")
    np.savez(FOLDER / f"{name}_inputs.npz", allow_pickle=False, **inputs)
    np.savez(FOLDER / f"{name}_outputs.npz", allow_pickle=False, **outputs)


def main() -> None:
    write("windows", windows(), x=normal(8, 4, 9, 8))
    write("arithmetic", arithmetic(), gain=normal(8, 1, 1, 1), x=normal(8, 3, 4, 5))
    write("folding", folding(), x=normal(8, 2, 3, 3))
    write("activations", activations(), x=normal(8, 8))
    write("torchscript", exported(dynamo=False), batch=4, x=normal(8, 3, 8, 8))
    model = exported(dynamo=True)
    write("dynamo", model, x=normal(8, 3, 8, 8))
    # ONNX appends to a file that exists.
    weights = FOLDER / "dynamo.onnx.data"
    weights.unlink(missing_ok=True)
    onnx.save(
        model,
        FOLDER / "dynamo.onnx",
        save_as_external_data=True,
        location=weights.name,
        size_threshold=128,
    )
    write("sampling", sampling(), x=normal(4, 3, 5, 4))
    write("upsampling", upsampling(), x=normal(4, 4, 3, 4))
    write("detector", detector(), x=normal(12, 3, 16, 16))


if __name__ == "__main__":
    main()
