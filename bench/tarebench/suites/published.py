"""Published models, imported without flags and compared with their own runtime.

It downloads each by name. It exits 1 unless Tare's float engine matches on all of them.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

from tarebench import arguments, tool
from tarebench.arrays import Arrays
from tarebench.models.published import MODELS, Published
from tarebench.tables import print_head, print_row

# Far above any quantization, and below the rounding errors of a deep network in float32.
LEAST_DB = 60
CALLS = 2


def draw(model: Published, name: str, declared: list[object], dtype: np.dtype) -> np.ndarray:
    """An input for each call."""
    usual = [size if isinstance(size, int) and size > 0 else 1 for size in declared]
    shape = (CALLS, *model.shapes.get(name, usual))
    if name in model.values:
        return np.broadcast_to(np.asarray(model.values[name], dtype), shape).copy()
    random = np.random.default_rng(list(name.encode()))
    if dtype.kind == "f":
        return random.uniform(-1, 1, shape).astype(dtype)
    return random.integers(1, 100, shape).astype(dtype)


def in_onnx_runtime(model: Published, file: Path) -> tuple[Arrays, list[Arrays]]:
    """Returns the inputs of all calls, and the outputs of each."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options)
    inputs = {}
    for port in session.get_inputs():
        kind = port.type.removeprefix("tensor(").removesuffix(")")
        dtype = np.dtype("float32" if kind == "float" else kind)
        inputs[port.name] = draw(model, port.name, port.shape, dtype)
    names = [port.name for port in session.get_outputs()]
    feeds = [{name: array[call, ...] for name, array in inputs.items()} for call in range(CALLS)]
    return inputs, [dict(zip(names, session.run(None, feed), strict=True)) for feed in feeds]


def in_litert(model: Published, file: Path) -> tuple[Arrays, list[Arrays]]:
    """The same. LiteRT's own names may differ from Tare's, but their order does not."""
    names = [port["name"] for port in tool.tare_json("inspect", file)["inputs"]]
    litert = Interpreter(str(file))
    ports = dict(zip(names, litert.get_input_details(), strict=True))
    inputs = {}
    for name, port in ports.items():
        inputs[name] = draw(model, name, port["shape"].tolist(), np.dtype(port["dtype"]))
        litert.resize_tensor_input(port["index"], inputs[name].shape[1:])
    litert.allocate_tensors()
    outputs = []
    for call in range(CALLS):
        for name, port in ports.items():
            litert.set_tensor(port["index"], inputs[name][call])
        litert.invoke()
        details = litert.get_output_details()
        outputs.append({port["name"]: litert.get_tensor(port["index"]) for port in details})
    return inputs, outputs


def in_tare(file: Path, inputs: Arrays, scratch: Path, *flags: str) -> list[np.ndarray]:
    """Returns each output's values in all calls."""
    np.savez(scratch / "inputs.npz", allow_pickle=False, **inputs)
    tool.tare("run", file, "--data", scratch / "inputs.npz", "-o", scratch / "outputs.npz", *flags)
    parts: dict[str, list[np.ndarray]] = {}
    with np.load(scratch / "outputs.npz") as arrays:
        for name, array in arrays.items():
            # An output whose size depends on the data has an array for each call.
            parts.setdefault(name.removesuffix("/0").removesuffix("/1"), []).append(array.ravel())
    return [np.concatenate(each) for each in parts.values()]


def worst_db(found: list[np.ndarray], calls: list[Arrays]) -> float:
    worst = np.inf
    for name, values in zip(calls[0], found, strict=True):
        wanted = np.concatenate([call[name].ravel() for call in calls]).astype(np.float64)
        if wanted.size != values.size:
            return -np.inf
        if noise := np.square(wanted - values).sum():
            worst = np.minimum(worst, 10 * np.log10(np.square(wanted).sum() / noise))
    return float(worst)


def check(name: str, args: Namespace) -> bool:
    """Prints the model's row."""
    model = MODELS[name]
    file = model.fetch(args.work)
    try:
        inputs, wanted = (in_litert if file.suffix == ".tflite" else in_onnx_runtime)(model, file)
        db = worst_db(in_tare(file, inputs, args.scratch), wanted)
    except tool.ToolError as error:
        print_row(name, "refused: " + " ".join(str(error).split(":\n", 1)[1].split()))
        return False
    print_row(name, f"{db:.0f} dB" + ("" if db >= LEAST_DB else ", WRONG"))
    return db >= LEAST_DB


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_work(parser)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the models' names")


def run(args: Namespace) -> None:
    names = [name for name in MODELS if any(part in name for part in args.only)]
    print_head("Model", "Float engine against its own runtime")
    passed = sum(check(name, args) for name in names)
    print(f"\n{passed} of {len(names)} match.")
    if not names or passed < len(names):
        sys.exit(1)
