"""The reference models of tests/end_to_end, exported, and run by the runtimes they are for."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from ai_edge_litert import schema_py_generated as schema

from tarebench.arrays import in_calls
from tarebench.peers.litert import LiteRt, LiteRtReference
from tarebench.peers.onnx_runtime import OnnxRuntime

TARE = Path("bazel-bin/calib/cli/tare").resolve()
TESTDATA = Path("tests/end_to_end/testdata")


class ExportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "model.tare"

    def tare(self, *arguments, status=0):
        done = subprocess.run([TARE, *arguments, "--json"], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout) if status == 0 else done.stderr

    def calibrate(self, name, *flags, source=None, folder=TESTDATA, floor=0):
        self.data = folder / f"{name}_inputs.npz"
        suffix = ".tflite" if name.startswith("litert") else ".onnx"
        source = source or folder / (name + suffix)
        if not any(str(flag).startswith("--recipe") for flag in flags):
            flags += ("--recipe=int8",)
        flags += (f"--floor={floor}",)
        self.tare("calibrate", source, "--data", self.data, "-o", self.model, *flags)

    def export(self, runtime, *flags):
        path = self.model.with_suffix(runtime.suffix)
        return path, self.tare("export", self.model, "-o", path, *flags)

    def check(self, name, *flags, batch=1, steps=2, in_float=False, folder=TESTDATA, floor=0):
        """No output is further from Tare's than so many 255ths of its range."""
        self.calibrate(name, *flags, folder=folder, floor=floor)
        self.tare("run", self.model, "--data", self.data, "-o", self.folder / "y.npz")
        inputs, wanted = dict(np.load(self.data)), dict(np.load(self.folder / "y.npz"))
        paths = {}
        for runtime in OnnxRuntime, LiteRt, LiteRtReference:
            with self.subTest(runtime.__name__):
                if runtime.suffix not in paths:
                    paths[runtime.suffix], _ = self.export(runtime)
                loaded = runtime(paths[runtime.suffix])
                self.assertCountEqual(loaded.inputs, inputs)
                self.assertEqual(loaded.outputs, list(wanted))
                if in_float is not None:
                    self.assertEqual(bool(loaded.float_products), in_float, loaded.float_products)
                for output, got in in_calls(loaded, inputs, batch).items():
                    want = wanted[output]
                    self.assertEqual((got.dtype, got.shape), (want.dtype, want.shape), output)
                    step = (max(want.max(), 0) - min(want.min(), 0)) / 255
                    if output == "softmax" and runtime is not OnnxRuntime:
                        step = max(step, 1 / 256)
                    np.testing.assert_allclose(got, want, 0, (steps + 0.1) * step, err_msg=output)

    def recipe(self, text):
        path = self.folder / "recipe.toml"
        path.write_text(f"extends = 'int8'\n{text}")
        return "--recipe", path

    def test_repaired(self):
        self.check(
            "torchscript", *self.recipe("quality.repair = true"), batch=4, floor=45, in_float=None
        )

    def test_windows(self):
        self.check("windows")
        self.check("litert_windows")

    def test_arithmetic(self):
        self.check("arithmetic", batch=4, steps=4)
        self.check("litert_arithmetic", batch=2)

    def test_activations(self):
        self.check("activations", batch=8)
        self.check("litert_activations")

    def test_16_bits(self):
        for name, batch in [("windows", 1), ("arithmetic", 4), ("activations", 8), ("sampling", 2)]:
            with self.subTest(name):
                self.check(name, "--activation-bits=16", batch=batch, steps=0.3, in_float=None)

    def test_16_bits_keep_the_bias_of_a_dead_channel(self):
        random = np.random.default_rng(0)
        weights = random.normal(size=(3, 2, 1, 1)) * np.reshape([1, 1e-6, 1e-12], (3, 1, 1, 1))
        model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
            g (float[1, 2, 4, 4] x) => (float[1, 3, 4, 4] y) <float[3] b = {1, -2, 3}>
            { y = Conv (x, w, b) }""")
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f"), "w"))
        onnx.save(model, self.folder / "dead.onnx")
        np.savez(self.folder / "dead_inputs.npz", x=random.normal(size=(4, 2, 4, 4)).astype("f"))
        self.check("dead", "--activation-bits=16", steps=0, in_float=None, folder=self.folder)

    def test_precisions_mixed_layer_by_layer(self):
        for key in "output = 'int16'", "output = 'float'", "dynamic = true":
            with self.subTest(key):
                recipe = self.recipe(f"[[rule]]\nop = 'conv'\n{key}")
                self.check("windows", *recipe, steps=3, in_float=None)

    def test_movement(self):
        self.check("litert_movement")
        self.check("sampling", batch=2)
        self.check("litert_sampling")

    def test_transposed_convolutions(self):
        self.check("upsampling", batch=2, steps=4)

    def test_what_the_runtimes_would_refuse_or_round_badly(self):
        source = onnx.parser.parse_model("""
            <ir_version: 8, opset_import: ["": 17]>
            edges (float[1, 2, 26, 2] x)
            => (float[] pooled, float[] picked, float[] moved,
                float[] swish, float[] silu, float[] gate)
            <int64[8] pads = {0, 0, 2, 2, 0, 0, 2, 2}, int64[4] sizes = {1, 2, 16, 2},
             float[4] scales = {1, 1, 1.1, 1.1}, float[2, 2, 1, 1] w = {0.1, 0, 0, 0.1},
             float[2] far = {-80, -1}, float[2] low = {-5, -5}> {
                padded = Pad(x, pads)
                pooled = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(padded)
                picked = Resize<coordinate_transformation_mode = "asymmetric",
                                nearest_mode = "floor">(x, , , sizes)
                moved = Resize<coordinate_transformation_mode = "asymmetric",
                               nearest_mode = "floor">(x, , scales)
                apart = Conv(x, w, far)
                swish = HardSwish(apart)
                negative = Conv(x, w, low)
                gate = Sigmoid(negative)
                again = Sigmoid(negative)
                silu = Mul(negative, again)
            }""")
        onnx.save(source, self.folder / "edges.onnx")
        np.savez(
            self.folder / "edges_inputs.npz",
            x=np.random.default_rng(0).standard_normal((4, 2, 26, 2), np.float32),
        )
        self.check("edges", folder=self.folder, steps=3)

    def test_a_resize_that_moves_pixels_at_the_same_size(self):
        x = np.random.default_rng(0).standard_normal((4, 2, 5, 5), np.float32)
        for mode in ("nearest", "linear"):
            source = onnx.parser.parse_model(f"""
                <ir_version: 8, opset_import: ["": 17]>
                still (float[1, 2, 5, 5] x) => (float[] y)
                <float[4] scales = {{1, 1, 1.13, 1.13}}> {{
                    y = Resize<coordinate_transformation_mode = "asymmetric", mode = "{mode}",
                               nearest_mode = "floor">(x, , scales)
                }}""")
            onnx.save(source, self.folder / f"{mode}.onnx")
            np.savez(self.folder / f"{mode}_inputs.npz", x=x)
        self.check("nearest", folder=self.folder)
        self.calibrate("linear", folder=self.folder)
        message = self.tare("export", self.model, "-o", self.folder / "refused.onnx", status=2)
        self.assertIn("keeps the size", message)

    def check_graph(self, signature, body, shape, *flags, **limits):
        source = onnx.parser.parse_model(
            f'<ir_version: 8, opset_import: ["": 17]> own {signature} {{ {body} }}'
        )
        onnx.save(source, self.folder / "own.onnx")
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        np.savez(self.folder / "own_inputs.npz", x=x)
        self.check("own", *flags, folder=self.folder, **limits)

    def test_six_axes(self):
        signature = """(float[N, 2, 3, 2, 3, 2] x)
            => (float[] padded, float[] mirrored, float[] sliced, float[] clipped, float[] larger,
                float[] leaky, float[] less, float[] times, float[] soft, float[] mean)
            <int64[12] pads = {0, 1, 0, 0, 1, 0, 0, 0, 2, 0, 1, 1}, float half = {0.5},
             int64[2] starts = {1, -1}, int64[2] ends = {3, -9}, int64[2] axes = {2, 4},
             int64[2] steps = {1, -2}, float[3, 1, 3, 1] c = {1, 0, -1, 0.5, 1, 0.2, -0.3, 1, 0}>"""
        body = """padded = Pad(x, pads, half)
            mirrored = Pad<mode = "reflect">(x, pads)
            sliced = Slice(x, starts, ends, axes, steps)
            larger = Max(x, c)
            leaky = PRelu(x, c)
            less = Sub(x, c)
            times = Mul(x, c)
            clipped = Clip(times, , half)
            soft = Softmax(x)
            mean = ReduceMean<axes = [2, 4]>(x)"""
        shape = (4, 2, 3, 2, 3, 2)
        self.check_graph(signature, body, shape, batch=2, steps=3)
        in_float = self.recipe('[[rule]]\nop = "*"\nkeep_float = true')
        self.check_graph(signature, body, shape, *in_float, batch=2, steps=3)

    def test_operators_have_the_versions_that_the_converter_gives_them(self):
        signature = """(float[1, 4, 3, 3] x) => (float[] grouped, float[] padded, float[] turned)
            <float[2, 2, 1, 1] w = {1, 2, -1, 0.5}, int64[5] five = {1, 2, 2, 3, 3},
             int64[10] pads = {0, 0, 0, 1, 1, 0, 0, 0, 1, 1}>"""
        body = """grouped = Conv<group = 2>(x, w)
            split = Reshape(x, five)
            padded = Pad(split, pads)
            turned = Transpose<perm = [0, 4, 3, 2, 1]>(split)"""
        self.check_graph(signature, body, (4, 4, 3, 3))
        model = schema.ModelT.InitFromPackedBuf(self.export(LiteRt)[0].read_bytes())
        found = {(code.builtinCode, code.version) for code in model.operatorCodes}
        ops = schema.BuiltinOperator
        self.assertLessEqual({(ops.CONV_2D, 6), (ops.PAD, 4), (ops.TRANSPOSE, 4)}, found)

    def test_networks(self):
        self.check("folding", batch=2)
        self.check("dynamo", batch=4, steps=4)
        self.check("litert_keras", steps=4)
        self.check("litert_u_net", steps=4)

    def test_detector(self):
        self.check("detector", batch=3)

    def test_narrow_activations_are_clamped(self):
        rule = """[[rule]]
            name = "[gl]*"
            op = "conv"
            activations.bits = 3
            weights = { bits = 3, grid = "uniform" }"""
        self.check("upsampling", *self.recipe(rule), steps=4)
        self.check("torchscript", "--weight-bits=4", "--activation-bits=4", batch=4, steps=4)

    def check_transformer(self, name, *flags, share=0.01, runtime=OnnxRuntime):
        self.calibrate(name, *flags)
        outputs = self.folder / "y.npz"
        self.tare("run", self.model, "--data", self.data, "-o", outputs, "--engine=sim")
        path, _ = self.export(runtime)
        wanted = np.load(outputs)
        for output, got in in_calls(runtime(path), dict(np.load(self.data)), 1).items():
            want = wanted[output]
            np.testing.assert_allclose(got, want, 0, share * np.ptp(want), err_msg=output)
        return path

    def test_transformers(self):
        for name in "bert", "roberta", "vit", "gpt_cached", "llama_cached", "spelled_out":
            for recipe in "int8", "dynamic":
                with self.subTest(name=name, recipe=recipe):
                    nodes = onnx.load(self.check_transformer(name, "--recipe", recipe)).graph.node
                    self.assertIn("MatMulInteger", [node.op_type for node in nodes])

    def test_transformers_in_litert(self):
        for name in "bert", "roberta", "vit", "gpt_cached", "llama_cached", "spelled_out":
            with self.subTest(name):
                self.check_transformer(name, "--recipe=dynamic", runtime=LiteRt)

    def test_dynamic_modes_round_as_onnx_runtime_does(self):
        source = onnx.parser.parse_model("""
            <ir_version: 8, opset_import: ["": 17]>
            mix (float[1, 50, 2] x) => (float[] y) <float[2, 2] w = {1, -0.3, 0.7, 2}> {
                y = MatMul(x, w)
            }""")
        onnx.save(source, self.folder / "mix.onnx")
        x = np.random.default_rng(0).standard_normal((6, 50, 2), np.float32)
        x[0], x[1], x[2] = 0, 2 + np.abs(x[1]), 1e-7 * x[2]
        np.savez(self.folder / "mix_inputs.npz", x=x)
        for keys in [
            "mode = 'onnx'",
            "mode = 'onnx', signed = true",
            "mode = 'per-row'",
            "mode = 'per-tensor'",
            "mode = 'per-tensor', signed = true",
            "mode = 'per-tensor', bits = 16",
        ]:
            with self.subTest(keys):
                flags = *self.recipe(f"dynamic = {{{keys}}}"), "--simulate-only"
                self.calibrate("mix", *flags, folder=self.folder)
                y = self.folder / "y.npz"
                self.tare("run", self.model, "--data", self.data, "-o", y, "--engine=sim")
                path, _ = self.export(OnnxRuntime)
                ops = [node.op_type for node in onnx.load(path).graph.node]
                self.assertEqual("DynamicQuantizeLinear" in ops, keys == "mode = 'onnx'")
                found = in_calls(OnnxRuntime(path), {"x": x}, 1)["y"]
                for got, want in zip(found, np.load(y)["y"], strict=True):
                    np.testing.assert_allclose(got, want, 0, 1e-4 * np.abs(want).max())

    def test_float_layers_stay_float(self):
        self.check("folding", *self.recipe('[[rule]]\nop = "*"\nkeep_float = true'), in_float=True)

    def test_named_dimensions_stay_in_onnx_and_are_fixed_in_tflite(self):
        self.calibrate("upsampling")
        x = np.random.default_rng(0).standard_normal((2, 4, 5, 2), np.float32)
        np.save(self.folder / "x.npy", x)
        self.tare("run", self.model, "--data", self.folder / "x.npy", "-o", self.folder / "y.npz")
        want = np.load(self.folder / "y.npz")["joined"]
        for runtime, flags, fixed in [
            (OnnxRuntime, [], {}),
            (LiteRt, ["--dim=height=5", "--dim=width=2"], {"height": 5, "width": 2}),
        ]:
            path, report = self.export(runtime, *flags)
            self.assertEqual(report["fixed_dimensions"], fixed)
            np.testing.assert_allclose(
                runtime(path)({"x": x})["joined"], want, 0, np.ptp(want) / 50
            )

    def test_metadata_is_kept(self):
        source = onnx.load(TESTDATA / "folding.onnx")
        onnx.helper.set_model_props(source, {"names": "{0: 'cat'}", "blob": "hex:00ff"})
        onnx.save(source, self.folder / "source.onnx")
        self.calibrate("folding", source=self.folder / "source.onnx")
        exported = onnx.load(self.export(OnnxRuntime)[0])
        self.assertCountEqual(exported.metadata_props, source.metadata_props)
        model = schema.ModelT.InitFromPackedBuf(self.export(LiteRt)[0].read_bytes())
        found = {entry.name: bytes(model.buffers[entry.buffer].data) for entry in model.metadata}
        self.assertEqual(found, {b"names": b"{0: 'cat'}", b"blob": b"\x00\xff"})

    def test_what_cannot_be_exported_is_refused_and_nothing_is_written(self):
        def refusal(name, model=self.model):
            message = self.tare("export", model, "-o", self.folder / name, status=2)
            self.assertFalse((self.folder / name).exists())
            return message

        source = onnx.load(TESTDATA / "windows.onnx")
        [pool] = [node for node in source.graph.node if node.op_type == "MaxPool"]
        pool.attribute.append(onnx.helper.make_attribute("dilations", [1, 2]))
        onnx.save(source, self.folder / "dilated.onnx")
        self.calibrate("windows", "--outputs=counted", source=self.folder / "dilated.onnx")
        self.assertIn("end it in .onnx or .tflite", refusal("model.bin"))
        self.assertIn(f"node '{pool.output[0]}': TFLite has no", refusal("model.tflite"))
        self.assertIn("tare calibrate", refusal("model.onnx", TESTDATA / "windows.onnx"))
        self.calibrate("windows", "--weight-bits=16", "--simulate-only")
        self.assertIn("simulate-only", refusal("model.onnx"))
