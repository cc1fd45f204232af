"""MLPerf Tiny's ResNet-8 in PyTorch, with the weights of its ONNX file, for the peers."""

from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

Parameters = Iterator[Tensor]


def _conv(parameters: Parameters, stride: int = 1) -> nn.Conv2d:
    weights = next(parameters)
    outputs, inputs, size, _ = weights.shape
    conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2 if stride == 1 else 0)
    conv.load_state_dict({"weight": weights, "bias": next(parameters)})
    return conv


class _Block(nn.Module):
    def __init__(self, parameters: Parameters, stride: int) -> None:
        super().__init__()
        # With a stride, TensorFlow pads only after.
        self.pad = nn.ZeroPad2d((0, 1, 0, 1)) if stride > 1 else nn.Identity()
        self.first = _conv(parameters, stride)
        self.second = _conv(parameters)
        self.shortcut = _conv(parameters, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(self.pad(x)))) + self.shortcut(x))


def load(path: Path) -> nn.Module:
    graph = onnx.load(path).graph
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    layers = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    parameters = (torch.tensor(stored[name]) for node in layers for name in node.input[1:])
    body = [_conv(parameters), nn.ReLU(), *(_Block(parameters, stride) for stride in (1, 2, 2))]
    head = nn.Linear(64, 10)
    head.load_state_dict({"weight": next(parameters), "bias": next(parameters)})
    return nn.Sequential(*body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head).eval()
