"""Prints the median milliseconds of PyTorch's training step, and its peak MiB.

Usage: torch_step.py MODULE.pt DATA.npz float|qat BATCH THREADS. It has a process of its own so
that its memory can be told apart.
"""

import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch


def main(module: str, data: str, kind: str, batch: str, threads: str) -> None:
    torch.set_num_threads(int(threads))
    model = torch.load(module, weights_only=False).train().to(memory_format=torch.channels_last)
    arrays = np.load(data)
    images, labels = (torch.from_numpy(arrays[name]).split(int(batch)) for name in ("x", "labels"))
    if kind == "qat":
        from torch.ao.quantization import get_default_qat_qconfig_mapping
        from torch.ao.quantization.quantize_fx import prepare_qat_fx

        model = prepare_qat_fx(model, get_default_qat_qconfig_mapping("x86"), (images[0],))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-5, fused=True)
    times = []
    for x, y in zip(images, labels, strict=True):
        start = time.perf_counter()
        optimizer.zero_grad()
        outputs = model(x.contiguous(memory_format=torch.channels_last))
        torch.nn.functional.cross_entropy(outputs, y).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    status = Path("/proc/self/status").read_text()
    print(1000 * statistics.median(times[1:]), int(status.split("VmHWM:")[1].split()[0]) / 1024)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main(*sys.argv[1:])
