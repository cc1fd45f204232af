"""Prints the milliseconds and megabytes that a new process takes to load a model and run it once.

Usage: first_result.py MODEL.tflite | MODEL.tare LIBTARE. Neither counts the library's import.
"""

import ctypes
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


class _Tensor(ctypes.Structure):
    """The start of a tare_tensor."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.c_void_p),
        ("dimension_names", ctypes.c_void_p),
        ("element_count", ctypes.c_size_t),
    )


def _in_tare(model: str, library: str) -> Callable[[], None]:
    api = ctypes.CDLL(library)
    api.tare_context_input.restype = ctypes.POINTER(_Tensor)

    def run() -> None:
        loaded, context = ctypes.c_void_p(), ctypes.c_void_p()
        if api.tare_model_load_file(model.encode(), None, ctypes.byref(loaded)) or (
            api.tare_context_create(loaded, ctypes.c_size_t(1), ctypes.byref(context))
        ):
            sys.exit(f"{model} does not load")
        port = api.tare_context_input(context, ctypes.c_size_t(0)).contents
        values, count = np.ones(port.element_count, np.int8), ctypes.c_size_t(port.element_count)
        if api.tare_context_set_input(context, port.name, 0, values.ctypes, count) or (
            api.tare_context_run(context)
        ):
            sys.exit(f"{model} does not run")

    return run


def _in_litert(model: str) -> Callable[[], None]:
    from ai_edge_litert.interpreter import Interpreter

    def run() -> None:
        litert = Interpreter(model, num_threads=1)
        litert.allocate_tensors()
        (port,) = litert.get_input_details()
        litert.set_tensor(port["index"], np.ones(port["shape"], np.int8))
        litert.invoke()
        _kept.append(litert)

    return run


def _megabytes(field: str) -> float:
    return (
        int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 976.5625
    )


# Freeing is no part of the time.
_kept: list[object] = []

if __name__ == "__main__":
    first_call = _in_tare(*sys.argv[1:]) if len(sys.argv) > 2 else _in_litert(sys.argv[1])
    # This resets the peak.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes("VmRSS"), time.perf_counter()
    first_call()
    print(1000 * (time.perf_counter() - start), _megabytes("VmHWM") - before)
