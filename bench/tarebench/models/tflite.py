"""MLPerf Tiny's float TFLite models as PyTorch modules, for the peers that cannot read them."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn

_OPS = schema.BuiltinOperator


class _Add(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b


def _conv(weights: Tensor, bias: Tensor, groups: int, options: Any, size: Any) -> nn.Module:
    outputs, inputs, *window = weights.shape
    strides = (options.strideH, options.strideW)
    pads = [
        max((-(-int(length) // stride) - 1) * stride + taps - int(length), 0)
        if options.padding == schema.Padding.SAME
        else 0
        for length, stride, taps in zip(size, strides, window, strict=True)
    ]
    even = all(pad % 2 == 0 for pad in pads)
    padding = [pad // 2 if even else 0 for pad in pads]
    conv = nn.Conv2d(inputs * groups, outputs, window, strides, padding, groups=groups)
    conv.load_state_dict({"weight": weights, "bias": bias})
    sides = [side for pad in reversed(pads) for side in (pad // 2, pad - pad // 2)]
    return conv if even else nn.Sequential(nn.ZeroPad2d(sides), conv)


def _layer(kind: int, options: Any, constants: list[Tensor], shape: Any) -> nn.Module:
    if kind == _OPS.CONV_2D:
        return _conv(constants[0].permute(0, 3, 1, 2), constants[1], 1, options, shape[1:3])
    if kind == _OPS.DEPTHWISE_CONV_2D:
        weights = constants[0].permute(3, 0, 1, 2)
        return _conv(weights, constants[1], int(shape[3]), options, shape[1:3])
    if kind == _OPS.FULLY_CONNECTED:
        linear = nn.Linear(*reversed(constants[0].shape))
        linear.load_state_dict({"weight": constants[0], "bias": constants[1]})
        return nn.Sequential(nn.Flatten(), linear) if len(shape) > 2 else linear
    # Each of these models pools once, over the whole image.
    others = {
        _OPS.ADD: _Add(),
        _OPS.AVERAGE_POOL_2D: nn.AdaptiveAvgPool2d(1),
        _OPS.RESHAPE: nn.Flatten(),
        _OPS.SOFTMAX: nn.Softmax(1),
    }
    return others[kind]


class TfliteModule(nn.Module):
    """Takes images as NCHW."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        graph = model.subgraphs[0]
        stored = {
            index: torch.tensor(data.view(np.float32).reshape(tensor.shape))
            for index, tensor in enumerate(graph.tensors)
            if (data := model.buffers[tensor.buffer].data) is not None
        }
        self.input = int(graph.inputs[0])
        self.wiring: list[tuple[list[int], int]] = []
        self.layers = nn.ModuleList()
        for op in graph.operators:
            constants = [stored[index] for index in op.inputs if index in stored]
            kind = model.operatorCodes[op.opcodeIndex].deprecatedBuiltinCode
            layer = _layer(kind, op.builtinOptions, constants, graph.tensors[op.inputs[0]].shape)
            activation = getattr(op.builtinOptions, "fusedActivationFunction", 0)
            has_relu = activation == schema.ActivationFunctionType.RELU
            self.layers.append(nn.ModuleList([layer, nn.ReLU() if has_relu else nn.Identity()]))
            self.wiring.append(([int(i) for i in op.inputs if i not in stored], int(op.outputs[0])))

    def forward(self, x: Tensor) -> Tensor:
        values = {self.input: x}
        for (layer, activation), (inputs, output) in zip(self.layers, self.wiring, strict=True):
            x = values[output] = activation(layer(*(values[index] for index in inputs)))
        return x
