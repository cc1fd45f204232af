"""Post-processing with several outputs, and sizes that depend on the data, against ONNX Runtime."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

TARE = Path("bazel-bin/calib/cli/tare").resolve()
# It warns of each constant that a case does not use.
onnxruntime.set_default_logger_severity(3)

CONSTANTS = """
    first = Constant <value = int64[1] {0}> ()
    second = Constant <value = int64[1] {1}> ()
    three = Constant <value = int64[1] {3}> ()
    box = Constant <value = int64 {2}> ()
    overlap = Constant <value = float {0.25}> ()
    high = Constant <value = float {0.875}> ()
"""
SUPPRESSION = "NonMaxSuppression (boxes, scores, three, overlap, high)"
CHOSEN_BOXES = f"""kept = {SUPPRESSION}  rows = Gather <axis = 1> (kept, box)
    all = Squeeze (boxes, first)  chosen = Gather (all, rows)"""

CASES = {
    "both outputs": "y, z = TopK (scores, three)",
    "positions alone": "v, y = TopK <axis = 1, largest = 0> (boxes, three)  z = Neg (y)",
    "values alone": "y, p = TopK (scores, three)  z = Add (y, y)",
    "coordinates": "m = Greater (scores, high)  y = NonZero (m)  z = Transpose (y)",
    "masked entries": "m = Greater (scores, high)  c = NonZero (m)  y = Transpose (c)"
    "  z = GatherND (scores, y)",
    "suppression": f"y = {SUPPRESSION}"
    "  z = NonMaxSuppression <center_point_box = 1> (boxes, scores, three, overlap)",
    "the first boxes": f"{CHOSEN_BOXES}  y = Slice (chosen, first, three)  z = Mul (y, y)",
    "all but the first": f"{CHOSEN_BOXES}  y = Slice (chosen, second, three)  z = Shape (y)",
    "sum and maximum of none": f"{CHOSEN_BOXES}  y = ReduceSum (chosen, first)"
    "  z = ReduceMax <axes = [0]> (chosen)",
    "padding and product of none": f"{CHOSEN_BOXES}  t = Transpose (chosen)  y = MatMul (t, chosen)"
    "  pads = Constant <value = int64[4] {1, 0, 2, 0}> ()  z = Pad (kept, pads, box)",
    "their number": f"{CHOSEN_BOXES}  y = ReduceMax <axes = [1]> (chosen)  s = Shape (chosen)"
    "  t = Slice (s, first, second)  z = Add (rows, t)",
}


def model_of(nodes, initializers=()):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        main (float[1, 12, 4] boxes, float[1, 2, 12] scores) => (y, z) {{ {CONSTANTS} {nodes} }}""")
    model.graph.initializer.extend(initializers)
    return onnx.shape_inference.infer_shapes(model)


class SelectionTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source, self.model = self.folder / "a.onnx", self.folder / "b.tare"
        random = np.random.default_rng(0)
        # Few values, so that many are equal. The first sample has no high score.
        self.inputs = {
            "boxes": random.integers(0, 9, (24, 12, 4)).astype(np.float32),
            "scores": random.integers(0, 17, (24, 2, 12)).astype(np.float32) / 16,
        }
        self.inputs["scores"][0] /= 2
        np.savez(self.folder / "x.npz", **self.inputs)
        self.data = ("--data", self.folder / "x.npz")

    def tare(self, *arguments, status=0):
        done = subprocess.run([TARE, *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def in_onnx_runtime(self, path):
        session = onnxruntime.InferenceSession(path)
        calls = ({name: rows[[i]] for name, rows in self.inputs.items()} for i in range(24))
        return [session.run(["y", "z"], call) for call in calls]

    def assert_gives(self, file, engine, wanted):
        self.tare("run", file, *self.data, "--engine", engine, "-o", self.folder / "y.npz")
        with np.load(self.folder / "y.npz") as found:
            for i, outputs in enumerate(wanted):
                for name, output in zip("yz", outputs, strict=True):
                    is_stacked = name in found
                    actual = (
                        found[name][i].reshape(output.shape) if is_stacked else found[f"{name}/{i}"]
                    )
                    np.testing.assert_array_equal(actual, output, engine, strict=True)

    def test_each_operator(self):
        for name, nodes in CASES.items():
            with self.subTest(name):
                onnx.save(model_of(nodes), self.source)
                wanted = self.in_onnx_runtime(self.source)
                self.assert_gives(self.source, "float", wanted)
                self.tare("calibrate", self.source, *self.data, "-o", self.model)
                self.assert_gives(self.model, "sim", wanted)
                self.assert_gives(self.model, "runtime", wanted)
                self.tare("export", self.model, "-o", self.folder / "c.onnx")
                np.testing.assert_equal(self.in_onnx_runtime(self.folder / "c.onnx"), wanted)

    def save_network(self, end="y = Identity (product)"):
        """It has a layer with weights before the selection, and one after it."""
        random = np.random.default_rng(1)
        weights = {
            "w": np.eye(12) + random.normal(0, 0.05, (12, 12)),
            "v": random.normal(0, 1, (4, 3)),
        }
        initializers = [
            onnx.numpy_helper.from_array(array.astype(np.float32), name)
            for name, array in weights.items()
        ]
        nodes = f"""mixed = MatMul (scores, w)  {CHOSEN_BOXES.replace("scores", "mixed")}
            product = MatMul (chosen, v)  z = Identity (kept)  {end}"""
        onnx.save(model_of(nodes, initializers), self.source)

    def test_each_method_judges_what_is_selected_from(self):
        self.save_network()
        for command in (
            ("calibrate", "--report", self.folder / "report.html"),
            ("calibrate", "--recipe", "best"),
            ("calibrate", "--max-size", "1MB"),
            ("train", "--epochs", "1", "--batch-size", "4"),
        ):
            with self.subTest(command):
                summary = json.loads(
                    self.tare(*command, self.source, *self.data, "-o", self.model, "--json")
                )
                self.assertEqual(summary["mismatches"], 0)
                self.assertGreater(min(output["sqnr_db"] for output in summary["outputs"]), 30)

    def test_a_count_may_follow_dynamic_layers(self):
        self.save_network()
        flags = ("--recipe", "dynamic", *self.data, "--json")
        summary = json.loads(self.tare("calibrate", self.source, *flags, "-o", self.model))
        self.assertEqual(summary["mismatches"], 0)

    def test_a_layer_between_two_selections_is_exact(self):
        self.save_network("m = Greater (product, high)  y = NonZero (m)")
        self.tare("calibrate", self.source, *self.data, "-o", self.model)
        self.assertIn("exact", self.tare("inspect", self.model))

    def test_data_without_a_detection_is_named_as_the_cause(self):
        self.save_network()
        np.savez(self.folder / "x.npz", **{name: rows / 9 for name, rows in self.inputs.items()})
        error = self.tare("calibrate", self.source, *self.data, "-o", self.model, status=2)
        self.assertIn("selected nothing for any sample", error)
