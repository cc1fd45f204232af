"""Does the check's work in PyTorch, and prints the result as JSON. Times are in milliseconds.

Usage: in_pytorch.py DEVICE fake-quantize ELEMENTS ROWS COLUMNS
       in_pytorch.py DEVICE step NETWORK BATCH_SIZE...
       in_pytorch.py DEVICE export NETWORK FOLDER
"""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

# It warns that its quantization is moving to another package.
warnings.simplefilter("ignore")

import torch  # noqa: E402
from torch import Tensor  # noqa: E402
from torch.ao import quantization  # noqa: E402
from torch.ao.quantization.quantize_fx import prepare_qat_fx  # noqa: E402
from torch.fx.experimental.optimization import fuse  # noqa: E402

import networks  # noqa: E402


def median_ms(work: Callable[[], object], device: str, rounds: int, calls: int) -> float:
    """The time of one call. A round waits for the GPU only at its end; the first is a warm-up."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e3 / calls)
    return statistics.median(times[1:])


def time_both_ways(forward: Callable[[], Tensor], *inputs: Tensor) -> dict[str, float]:
    output = forward()
    gradient = torch.randn_like(output)
    device = output.device.type

    def backward() -> object:
        return torch.autograd.grad(output, inputs, gradient, retain_graph=True)

    return {
        "forward": median_ms(forward, device, rounds=9, calls=20),
        "backward": median_ms(backward, device, rounds=9, calls=20),
    }


def time_fake_quantize(device: str, shape: tuple[int, ...]) -> dict[str, dict[str, float]]:
    """With one grid for a vector, and one to a row for a matrix."""
    x = torch.randn(shape, device=device, requires_grad=True)
    grids = 1 if len(shape) == 1 else shape[0]
    scale = torch.full((grids,), 0.02, device=device, requires_grad=True)
    zero = torch.zeros(grids, device=device)
    fixed_scale, whole_zero = scale.detach(), zero.int()

    def fixed() -> Tensor:
        if len(shape) == 1:
            return torch.fake_quantize_per_tensor_affine(x, fixed_scale, whole_zero, -128, 127)
        return torch.fake_quantize_per_channel_affine(x, fixed_scale, whole_zero, 0, -128, 127)

    def learned() -> Tensor:
        if len(shape) == 1:
            return torch._fake_quantize_learnable_per_tensor_affine(x, scale, zero, -128, 127)
        return torch._fake_quantize_learnable_per_channel_affine(x, scale, zero, 0, -128, 127)

    return {"fixed": time_both_ways(fixed, x), "learned": time_both_ways(learned, x, scale)}


def time_step(device: str, network: str, batch_size: int, kind: str) -> float:
    model, shape = networks.image_network(network, device)
    images = torch.rand(batch_size, *shape).mul(255).contiguous(memory_format=torch.channels_last)
    labels = torch.randint(networks.CLASSES, (batch_size,))
    if kind == "folded qat":
        model = fuse(model.eval()).train()
    if kind != "float":
        settings = quantization.get_default_qat_qconfig_mapping("x86")
        model = prepare_qat_fx(model, settings, (images,))
    model.to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    if device == "cuda":
        images, labels = images.pin_memory(), labels.pin_memory()

    def step() -> float:
        optimizer.zero_grad()
        logits = model(images.to(device, non_blocking=True))
        loss = torch.nn.functional.cross_entropy(logits, labels.to(device, non_blocking=True))
        loss.backward()
        optimizer.step()
        return float(loss.item())

    median_ms(step, device, rounds=2, calls=1)
    if kind == "folded qat":
        # Tare's observers rest while it trains.
        model.apply(quantization.disable_observer)
    return median_ms(step, device, rounds=40 if device == "cuda" else 3, calls=1)


def main() -> object:
    device, what, *words = sys.argv[1:]
    torch.manual_seed(0)
    if what == "export":
        return networks.export(words[0], device, Path(words[1]))
    if what == "step":
        kinds = ("float", "qat", "folded qat")
        return [
            {kind: time_step(device, words[0], int(size), kind) for kind in kinds}
            for size in words[1:]
        ]
    sizes = [int(word) for word in words]
    shapes = {"tensor": tuple(sizes[:1]), "rows": tuple(sizes[1:])}
    return {name: time_fake_quantize(device, shapes[name]) for name in shapes}


if __name__ == "__main__":
    print(json.dumps(main()))
