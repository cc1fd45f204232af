"""Operators on integers and booleans: Tare and its exports against ONNX Runtime, bit for bit."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

TARE = Path("bazel-bin/calib/cli/tare").resolve()

# `a` and `b` are large, and `b` is neither 0 nor -1. `n` and `m` are the same in int32.
PREAMBLE = """
    zero = Constant <value = int64 {0}> ()
    one = Constant <value = int64 {1}> ()
    last = Constant <value = int64[1] {-1}> ()
    n = Cast <to = 6> (a)
    m = Cast <to = 6> (b)
    less = Less (a, b)
    odd = Mod (a, b)
    p = Greater (odd, zero)
"""

CASES = {
    "wrapping product": "y = Mul (a, b)",
    "wrapping product in int32": "y = Mul (n, m)",
    "sum and difference": "s = Add (a, b)  y = Sub (s, one)",
    "quotient": "y = Div (a, b)",
    "remainder": "y = Identity (odd)",
    "remainder in C's way": "y = Mod <fmod = 1> (n, m)",
    "negation, magnitude and sign": "s = Sign (b)  t = Abs (a)  u = Neg (t)  y = Mul (s, u)",
    "clip": "high = Constant <value = int64 {9007199254740993}> ()  y = Clip (a, one, high)",
    "extremes": "s = Min (a, b, one)  y = Max (s, odd)",
    "narrow casts": "s = Cast <to = 3> (a)  t = Cast <to = 2> (s)  u = Cast <to = 5> (b)"
    "  v = Cast <to = 7> (t)  w = Cast <to = 7> (u)  y = Add (v, w)",
    "from float": "s = Mul (x, x)  t = Sub (x, s)  y = Cast <to = 6> (t)",
    "to float": "y = Cast <to = 1> (a)",
    "logic": "s = And (less, p)  t = Not (p)  u = Or (s, t)  y = Xor (u, less)",
    "neighbours differ": "s = Add (a, one)  y = Equal (a, s)",
    "selection": "y = Where (less, a, b)",
    "selection of floats": "s = Neg (x)  y = Where (less, x, s)",
    "cumulative sum": "y = CumSum <exclusive = 1, reverse = 1> (n, one)",
    "counting": "s = Cast <to = 7> (less)  y = ReduceSum (s, last)",
    "minimum": "y = ReduceMin <axes = [1]> (n)",
    "position": "y = ArgMax <axis = 1> (n)",
    "folded constants": "k = Constant <value = int32 {2000000011}> ()"
    "  s = Mul (k, k)  y = Add (n, s)",
    "sizes": "s = Shape (a)  t = Gather (s, zero)  k = Constant <value = int64 {16777217}> ()"
    "  u = Mul (t, k)  y = Add (odd, u)",
    "movement": "pads = Constant <value = int64[4] {0, 1, 0, 2}> ()  s = Pad (a, pads, one)"
    "  t = Concat <axis = 1> (s, b)  u = Unsqueeze (t, last)  y = Transpose <perm = [0, 2, 1]> (u)",
    "matrix product": "k = Constant <value = int32[5, 1] {1, -2, 3, -4, 5}> ()"
    "  d = Constant <value = int32 {16}> ()  s = Div (n, d)  y = MatMul (s, k)",
    "wrapping matrix product": "k = Constant <value = int32[5, 1] {1, -2, 3, -4, 5}> ()"
    "  y = MatMul (n, k)",
}
# Its export has a ReduceSum, which ONNX Runtime saturates.
DIFFERS_AS_EXPORT = {"wrapping matrix product"}


def in_onnx_runtime(path, inputs):
    session = onnxruntime.InferenceSession(path)
    rows = [{name: array[[i]] for name, array in inputs.items()} for i in range(len(inputs["a"]))]
    return np.concatenate([session.run(["y"], row)[0] for row in rows])


class IntegerTest(unittest.TestCase):
    def tare(self, *arguments):
        done = subprocess.run([TARE, *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_each_operator(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source, model, export = (folder / name for name in ("a.onnx", "b.tare", "c.onnx"))
        random = np.random.default_rng(0)
        a, b = random.integers(-(2**62), 2**62, (2, 8, 5))
        b[:, :2] = random.integers(2, 9, (8, 2))
        inputs = {"a": a, "b": b, "x": random.integers(-40, 40, (8, 5)).astype(np.float32) / 4}
        np.savez(folder / "x.npz", **inputs)
        data = ("--data", folder / "x.npz")
        for name, nodes in CASES.items():
            with self.subTest(name):
                graph = onnx.parser.parse_model(f"""
                    <ir_version: 8, opset_import: ["" : 17]>
                    main (int64[N, 5] a, int64[N, 5] b, float[N, 5] x) => (y)
                    {{ {PREAMBLE} {nodes} }}""")
                onnx.save(onnx.shape_inference.infer_shapes(graph), source)
                wanted = in_onnx_runtime(source, inputs)
                self.tare("calibrate", source, *data, "-o", model)
                for file, engine in (source, "float"), (model, "sim"), (model, "runtime"):
                    self.tare("run", file, *data, "--engine", engine, "-o", folder / "y.npz")
                    np.testing.assert_array_equal(np.load(folder / "y.npz")["y"], wanted, engine)
                if name in DIFFERS_AS_EXPORT:
                    continue
                self.tare("export", model, "-o", export)
                np.testing.assert_array_equal(in_onnx_runtime(export, inputs), wanted, strict=True)
