"""ONNX's own conformance cases, in Tare's float engine.

It takes those whose operators docs/reference/operators.md lists, and exits 1 if one is wrong or
crashes, or if too few are accepted.
"""

import re
import sys
import tempfile
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

from tarebench import tool
from tarebench.tables import print_head, print_row

DOCUMENT = tool.ROOT / "docs/reference/operators.md"
OLDEST_OPSET = 11
HIGHEST_RANK = 4
LEAST_ACCEPTED = 0.85
VERDICTS = ("right", "refused", "refused, naming no node", "wrong", "crashed")
RARE_RESIZE = {
    ("mode", b"cubic"),
    ("antialias", 1),
    ("coordinate_transformation_mode", b"tf_crop_and_resize"),
}


def documented_operators() -> set[str]:
    """Returns the table's ONNX column, except the operators that need all inputs constant."""
    table = re.search(r"^\|[^|\n]*\| ONNX \|.*\n.*\n((?:\|.*\n)+)", DOCUMENT.read_text(), re.M)
    if table is None:
        sys.exit(f"{DOCUMENT} has no table whose second column is ONNX")
    rows = [line.split("|")[1:3] for line in table[1].splitlines()]
    cells = [operators for constants, operators in rows if constants.strip() != "All"]
    return set(re.findall(r"\w+", " ".join(cells)))


def as_array(value: object) -> np.ndarray:
    return np.asarray(
        onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
    )


def applies(case: TestCase, operators: set[str]) -> bool:
    graph = case.model.graph
    opsets = [each.version for each in case.model.opset_import if each.domain in ("", "ai.onnx")]
    return (
        all(node.op_type in operators for node in graph.node)
        and max(opsets, default=0) >= OLDEST_OPSET
        and len(graph.input) > 0
        and graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        and len(graph.input[0].type.tensor_type.shape.dim) <= HIGHEST_RANK
    )


def gives_float32(case: TestCase) -> bool:
    """An ArgMax counts too. Casts to other types, masks and shapes do not."""
    graph = case.model.graph
    return graph.node[-1].op_type == "ArgMax" or all(
        output.type.tensor_type.elem_type == onnx.TensorProto.FLOAT for output in graph.output
    )


def is_rare_resize(case: TestCase) -> bool:
    return any(
        (attribute.name, attribute.s or attribute.i) in RARE_RESIZE
        for node in case.model.graph.node
        if node.op_type == "Resize"
        for attribute in node.attribute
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


def difference(case: TestCase, results: dict[str, np.ndarray]) -> str | None:
    [(_, outputs)] = case.data_sets
    for declared, value in zip(case.model.graph.output, outputs, strict=True):
        name, wanted = declared.name, as_array(value)
        # An output whose size depends on the data has an array for each sample.
        found = results.get(name, results.get(f"{name}/0"))
        if found is None:
            return f"there is no output '{name}'"
        # `tare run` stacks its calls, of which there is one here.
        if found.shape not in (wanted.shape, (1, *wanted.shape)):
            return f"'{name}' has the shape {found.shape}, not {wanted.shape}"
        close = np.isclose(found, wanted, case.rtol, case.atol, equal_nan=True).ravel()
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
            names = "|".join(node.op_type for node in case.model.graph.node)
            named = re.search(rf"\b({names})\b|\bnode '", message)
            return "refused" if named else "refused, naming no node", message
        if done.returncode != 0:
            return "crashed", f"status {done.returncode}: {message}"
        with np.load(output) as results:
            fault = difference(case, dict(results))
    return ("wrong", fault) if fault else ("right", "")


def run_group(title: str, cases: list[TestCase]) -> Counter[str]:
    """Prints the cases that are not right, and counts the verdicts."""
    counts: Counter[str] = Counter()
    print_head(title, "Verdict", "Why")
    for case in cases:
        verdict, why = judge(case)
        counts[verdict] += 1
        if verdict != "right":
            print_row(case.name, verdict, why.replace("|", r"\|"))
    print(f"\nOf {len(cases)}: " + "; ".join(f"{counts[each]} {each}" for each in VERDICTS))
    return counts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="take the cases whose names contain this")


def run(args: Namespace) -> None:
    only = args.only
    operators = documented_operators()
    # The cases draw their inputs as they are collected, and some overflow on purpose.
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        cases = [
            case for case in collect_testcases() if only in case.name and applies(case, operators)
        ]
    usual = [case for case in cases if gives_float32(case) and not is_rare_resize(case)]
    if not usual:
        sys.exit(f"no case that counts has '{only}' in its name")

    counts = run_group("Case", usual)
    accepted = (counts["right"] + counts["wrong"]) / len(usual)
    print(f"{accepted:.1%} are accepted, with ONNX {onnx.__version__}")
    if rare := [case for case in cases if is_rare_resize(case)]:
        counts += run_group("Cubic, antialiased or cropping Resize", rare)
    if others := [case for case in cases if not gives_float32(case)]:
        counts += run_group("With an output of another type", others)
    if faults := counts["wrong"] + counts["crashed"]:
        sys.exit(f"{faults} cases are wrong or crashed")
    if accepted < LEAST_ACCEPTED:
        sys.exit(f"at least {LEAST_ACCEPTED:.0%} must be accepted")
