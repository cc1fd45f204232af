"""ONNX's own conformance cases, in Tare's float engine.

It exits 1 if a case is wrong or crashes, or if too few of the numeric operators pass.
"""

import re
import sys
import tempfile
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase
from onnx.reference import ReferenceEvaluator

from tarebench import tool
from tarebench.tables import print_head, print_row

LEAST_PASSING = 0.85
VERDICTS = ("right", "right for its input in float32", "refused", "wrong", "crashed")
# Losses, bit operations, strings, sequences and random operators.
NOT_NUMERIC = re.compile(
    r"Loss|^Bit|String|Regex|TfIdf|ImageDecoder|(?<!Reverse)Sequence|Optional|Random|Bernoulli"
)
TYPES = {
    TensorProto.FLOAT,
    TensorProto.DOUBLE,
    TensorProto.INT64,
    TensorProto.INT32,
    TensorProto.INT16,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.BOOL,
}


def as_array(value: object) -> np.ndarray:
    return np.asarray(
        onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
    )


def applies(case: TestCase) -> bool:
    """Whether it is one numeric operator, on tensors of the types that Tare has."""
    graph = case.model.graph
    return (
        len(graph.node) == 1
        and graph.node[0].domain in ("", "ai.onnx")
        and not NOT_NUMERIC.search(graph.node[0].op_type)
        and "_expanded" not in case.name
        and len(graph.input) > 0
        and all(port.type.tensor_type.elem_type in TYPES for port in (*graph.input, *graph.output))
    )


def write_inputs(case: TestCase, model: Path, data: Path) -> None:
    """The first input becomes one whole sample, and the others become constants."""
    [((first, *others), _)] = case.data_sets
    copy = onnx.ModelProto()
    copy.CopyFrom(case.model)
    for declared, value in zip(copy.graph.input[1:], others, strict=True):
        copy.graph.initializer.append(onnx.numpy_helper.from_array(as_array(value), declared.name))
    del copy.graph.input[1:]
    onnx.save(copy, model)
    np.save(data, as_array(first)[np.newaxis])


def difference(
    case: TestCase, outputs: Sequence[object], results: dict[str, np.ndarray]
) -> str | None:
    for declared, value in zip(case.model.graph.output, outputs, strict=True):
        name, wanted = declared.name, as_array(value)
        # An output whose size depends on the data has an array for each sample.
        found = results.get(name, results.get(f"{name}/0"))
        if found is None:
            return f"there is no output '{name}'"
        # `tare run` stacks its calls, of which there is one here.
        if found.shape not in (wanted.shape, (1, *wanted.shape)):
            return f"'{name}' has the shape {found.shape}, not {wanted.shape}"
        # Where a Fourier transform is 0, the expected values hold the rounding errors of float32.
        atol = 1e-6 * np.abs(wanted).max() if re.search("dft|stft", case.name) else case.atol
        close = np.isclose(found, wanted, case.rtol, atol, equal_nan=True).ravel()
        if not close.all():
            first = close.argmin()
            return (
                f"{np.count_nonzero(~close)} of {close.size} values of '{name}' differ; "
                f"value {first} is {found.flat[first]}, not {wanted.flat[first]}"
            )
    return None


def judge(case: TestCase) -> tuple[str, str]:
    """Returns one of VERDICTS, and why."""
    with tempfile.TemporaryDirectory() as scratch:
        model, data, output = (Path(scratch) / name for name in ("m.onnx", "x.npy", "y.npz"))
        write_inputs(case, model, data)
        done = tool.attempt("run", model, "--data", data, "-o", output, "--engine", "float")
        message = " ".join(done.stderr.replace(f"{scratch}/", "").split())
        if done.returncode == 2:
            return "refused", message
        if done.returncode != 0:
            return "crashed", f"status {done.returncode}: {message}"
        with np.load(output) as arrays:
            results = dict(arrays)
    [(inputs, outputs)] = case.data_sets
    if not (fault := difference(case, outputs, results)):
        return "right", ""
    if as_array(inputs[0]).dtype == np.float64:
        # Tare rounds a double to float32 as it reads it.
        rounded = [as_array(inputs[0]).astype(np.float32).astype(np.float64), *inputs[1:]]
        feeds = {port.name: x for port, x in zip(case.model.graph.input, rounded, strict=True)}
        if not difference(case, list(ReferenceEvaluator(case.model).run(None, feeds)), results):
            return "right for its input in float32", fault
    return "wrong", fault


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="take the cases whose names match this pattern")


def run(args: Namespace) -> None:
    # The cases draw their inputs as they are collected, and some overflow on purpose.
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        cases = [case for case in collect_testcases() if re.search(args.only, case.name)]
    cases = list(filter(applies, cases))
    if not cases:
        sys.exit(f"no case that counts has '{args.only}' in its name")

    by_operator: defaultdict[str, Counter[str]] = defaultdict(Counter)
    print_head("Case", "Verdict", "Why")
    with ThreadPoolExecutor(2) as pool:
        for case, (verdict, why) in zip(cases, pool.map(judge, cases), strict=True):
            by_operator[case.model.graph.node[0].op_type][verdict] += 1
            if verdict != "right":
                print_row(case.name, verdict, why.replace("|", r"\|"))
    counts = sum(by_operator.values(), Counter[str]())
    print(f"\nOf {len(cases)} cases: " + "; ".join(f"{counts[each]} {each}" for each in VERDICTS))
    whole = [name for name, own in by_operator.items() if own["right"] == own.total()]
    failing = [name for name, own in by_operator.items() if 2 * own["right"] <= own.total()]
    passing = len(by_operator) - len(failing)
    print(
        f"Of {len(by_operator)} operators in ONNX {onnx.__version__}, {passing} are right in most "
        f"of their cases, and {len(whole)} in all. The others: {', '.join(sorted(failing))}"
    )
    if faults := counts["wrong"] + counts["crashed"]:
        sys.exit(f"{faults} cases are wrong or crashed")
    if passing < LEAST_PASSING * len(by_operator):
        sys.exit(f"at least {LEAST_PASSING:.0%} of the operators must pass")
