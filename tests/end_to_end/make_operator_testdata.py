"""Writes more of testdata/: the ONNX operators that become several layers, or none.

Needs what make_testdata.py does.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from make_testdata import Graph, ints, normal, write
from onnx import TensorProto, helper
from onnxruntime import quantization

RUNTIME: dict[str, Any] = {"domain": "com.microsoft"}


def floats(*values: Any) -> Any:
    return np.array(values, np.float32)


def several(g: Graph, op: str, *operands: Any, names: list[str], **attributes: Any) -> list[str]:
    g(op, *operands, name="first", **attributes)
    g.nodes[-1].output[:] = names
    return names


def recurrent() -> onnx.ModelProto:
    g = Graph(17, x=[1, "steps", 3])
    x = g("Transpose", "x", perm=[1, 0, 2])

    def layer(op: str, name: str, x: str, *more: Any, count: int = 1, **options: Any) -> list[str]:
        gates = 4 * {"LSTM": 4, "GRU": 3, "RNN": 1}[op]
        weights = (
            normal(count, gates, 3) / 2,
            normal(count, gates, 4) / 3,
            normal(count, 2 * gates) / 3,
        )
        states = [f"{name}_{each}" for each in ("hc" if op == "LSTM" else "h")]
        several(g, op, x, *weights, *more, names=[f"{name}_y", *states], hidden_size=4, **options)
        last = g("Transpose", g("Concat", *states, axis=0), perm=[1, 0, 2], name=f"{name}_last")
        return [g("Transpose", f"{name}_y", perm=[2, 0, 1, 3], name=name), last]

    three = g("Reshape", g("Slice", x, ints(0), ints(3)), ints(3, 1, 3))
    one = g("Reshape", g("Slice", x, ints(0), ints(1)), ints(1, 1, 3))
    variants = np.array([2], np.int32), "", "", normal(1, 12)
    return g.model(
        *layer(
            "LSTM",
            "lstm",
            x,
            "",
            normal(2, 1, 4),
            normal(2, 1, 4),
            count=2,
            direction="bidirectional",
        ),
        *layer("GRU", "gru", x, linear_before_reset=1, direction="reverse"),
        *layer("GRU", "reset_first", x),
        *layer("RNN", "rnn", x),
        *layer(
            "LSTM",
            "peepholes",
            three,
            *variants,
            clip=1.5,
            activations=["HardSigmoid", "Tanh", "Softsign"],
            activation_alpha=[0.2],
            activation_beta=[0.5],
        ),
        *layer("GRU", "one_step", one, "", normal(1, 1, 4), linear_before_reset=1),
    )


def body(
    nodes: list[onnx.NodeProto], inputs: dict[str, int], outputs: dict[str, int]
) -> onnx.GraphProto:
    def ports(types: dict[str, int]) -> list[onnx.ValueInfoProto]:
        return [
            helper.make_tensor_value_info(name, kind, None if kind == TensorProto.FLOAT else [])
            for name, kind in types.items()
        ]

    return helper.make_graph(nodes, "body", ports(inputs), ports(outputs))


def control_flow() -> onnx.ModelProto:
    g = Graph(17, x=[1, 4])
    node, real, truth = helper.make_node, TensorProto.FLOAT, TensorProto.BOOL
    # Weights that other nodes must compute first.
    weights = g("Softmax", g("MatMul", normal(4, 2), normal(2, 4)))
    first = g("Greater", g("Gather", g("Squeeze", "x", ints(0)), np.array(0)), 0.0)
    g(
        "If",
        first,
        name="branch",
        then_branch=body([node("MatMul", ["x", weights], ["a"])], {}, {"a": real}),
        else_branch=body([node("Tanh", ["x"], ["b"])], {}, {"b": real}),
    )
    step = [
        node("MatMul", ["h", weights], ["p"]),
        node("Add", ["p", "x"], ["next"]),
        node("Identity", ["go"], ["on"]),
        node("Relu", ["next"], ["each"]),
    ]
    loop = body(
        step,
        {"i": TensorProto.INT64, "go": truth, "h": real},
        {"on": truth, "next": real, "each": real},
    )
    several(g, "Loop", np.array(3), np.array(True), "x", names=["loop", "stacked"], body=loop)
    g("Transpose", "stacked", perm=[1, 0, 2], name="steps")
    add = body(
        [node("Add", ["sum", "entry"], ["new"]), node("Neg", ["new"], ["out"])],
        {"sum": real, "entry": real},
        {"new": real, "out": real},
    )
    several(
        g,
        "Scan",
        floats(0.5),
        "x",
        names=["total", "scan"],
        body=add,
        num_scan_inputs=1,
        scan_input_axes=[1],
        scan_input_directions=[1],
        scan_output_axes=[1],
    )
    g("Twice", g("Shrink", "x", lambd=0.01, bias=0.01), name="function", domain="local")
    model = g.model("branch", "loop", "steps", "scan", "function")
    model.functions.append(
        helper.make_function(
            "local",
            "Twice",
            ["u"],
            ["v"],
            [node("Add", ["u", "u"], ["v"])],
            list(model.opset_import),
        )
    )
    model.opset_import.append(helper.make_opsetid("local", 1))
    return model


def named_sizes() -> onnx.ModelProto:
    g = Graph(18, x=[1, 2, "length"])
    length = g("Shape", "x", start=2)
    more = g("Sub", length, ints(3))
    pads = g("Concat", ints(0, 0), more, ints(0, 0, 1), axis=0)
    count = g("Squeeze", length)
    halved = g("Conv", "x", normal(2, 2, 3) / 2, strides=[2])
    spelled = g("Add", g("Div", g("Sub", length, ints(3)), ints(2)), ints(1))
    return g.model(
        g("Pad", "x", pads, 0.5, name="padded"),
        g("Pad", "x", pads, mode="reflect", name="reflected"),
        g("Tile", "x", g("Concat", ints(1), more, ints(2), axis=0), name="tiled"),
        g("Add", "x", g("Range", 0.0, g("Cast", count, to=TensorProto.FLOAT), 1.0), name="ramp"),
        g("Gather", "x", g("Range", np.array(1), count, np.array(2)), axis=2, name="odd"),
        g("Reshape", halved, g("Concat", ints(1), spelled, ints(-1), axis=0), name="halved"),
        g(
            "Reshape",
            g("Pad", "x", ints(0, 0, 0, 0, 0, 1)),
            g("Concat", ints(1), g("Add", length, ints(1)), ints(2), axis=0),
            name="regathered",
        ),
        g("Clip", "x", g("Sub", g("ReduceMax", "x", keepdims=0), 1.0), name="clipped"),
        g("Where", g("Greater", length, ints(4)), "x", g("Neg", "x"), name="chosen"),
        g("ReduceProd", "x", ints(2), name="product"),
        g("Resize", "x", "", floats(1, 1, 0.25), mode="linear", name="shrunk"),
    )


def statistics() -> onnx.ModelProto:
    g = Graph(21, x=[1, 4, 3, 5])
    unit = g("Tanh", g("Mul", "x", 0.4))
    positive = g("Add", g("Abs", "x"), 1.5)
    return g.model(
        g("InstanceNormalization", "x", normal(4), normal(4), name="instance"),
        g("GroupNormalization", "x", normal(4), normal(4), num_groups=2, name="group"),
        g("LRN", "x", size=3, alpha=0.5, name="local"),
        g("LpNormalization", "x", axis=1, name="unit"),
        g("LogSoftmax", "x", axis=1, name="log_softmax"),
        g("LpPool", "x", kernel_shape=[2, 2], name="lp_pool"),
        g("Einsum", "x", normal(5, 3, 2), equation="...hw,who->...o", name="einsum"),
        g("Einsum", "x", "x", equation="bchw,bdhw->bdc", name="gram"),
        g("Mod", g("Mul", "x", 0.1), 2.0, fmod=1, name="remainder"),
        *(
            g(f"Reduce{op}", "x", ints(1), name=op)
            for op in ("L1", "LogSumExp", "Prod", "SumSquare")
        ),
        *(
            g(op, unit, name=op)
            for op in ("Acos", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Sinh", "Tan")
        ),
        g("Acosh", positive, name="Acosh"),
    )


def volumes() -> onnx.ModelProto:
    g = Graph(17, x=[1, 4, 5, 4, 6])
    window: dict[str, Any] = {
        "kernel_shape": [3, 2, 2],
        "strides": [2, 1, 2],
        "pads": [1, 0, 1, 1, 1, 0],
    }
    return g.model(
        g("Conv", "x", normal(6, 2, 3, 2, 2) / 4, normal(6), group=2, name="conv", **window),
        g("Conv", "x", normal(2, 4, 2, 1, 3) / 4, dilations=[2, 1, 1], name="dilated"),
        g("MaxPool", "x", name="max", **window),
        g("AveragePool", "x", name="average", **window),
    )


def resampling() -> onnx.ModelProto:
    g = Graph(20, x=[1, 2, 6, 8])
    grid = g("Tanh", g("Reshape", g("ReduceMean", "x", ints(1)), ints(1, 4, 6, 2)))
    regions = floats([0.5, 1, 6, 4.5], [2, 0, 7.5, 3])
    signal = g("Reshape", "x", ints(1, 96, 1))

    def aligned(name: str, **options: Any) -> str:
        pooled = g("RoiAlign", "x", regions, ints(0, 0), output_height=2, output_width=3, **options)
        return g("Unsqueeze", pooled, ints(0), name=name)

    return g.model(
        g("Resize", "x", "", "", ints(1, 2, 9, 5), mode="cubic", name="cubic"),
        g(
            "Resize",
            "x",
            "",
            "",
            ints(1, 2, 3, 3),
            mode="linear",
            antialias=1,
            exclude_outside=1,
            name="antialiased",
        ),
        g(
            "GridSample",
            "x",
            g("Mul", normal(1, 3, 3, 2), 0.8),
            padding_mode="reflection",
            name="fixed_grid",
        ),
        g("GridSample", "x", g("Mul", grid, 0.2), mode="cubic", align_corners=1, name="own_grid"),
        aligned("adaptive"),
        aligned("maximal", mode="max", sampling_ratio=2),
        g("DFT", signal, np.array(12), np.array(1), onesided=1, name="dft"),
        g("STFT", signal, np.array(20), np.hanning(16).astype(np.float32), name="stft"),
        g(
            "ScatterND",
            "x",
            ints(0, 1, 2, 0, 1, 2).reshape(2, 3),
            normal(2, 8),
            reduction="add",
            name="rows",
        ),
        g(
            "ScatterElements",
            "x",
            ints(7, -2).reshape(1, 2, 1, 1),
            normal(1, 2, 1, 1),
            axis=3,
            name="entries",
        ),
        g("Col2Im", g("Reshape", "x", ints(1, 8, 12)), ints(4, 5), ints(2, 2), name="folded"),
    )


def fused() -> onnx.ModelProto:
    g = Graph(23, x=[1, "tokens", 32])
    keys, values = (g("MatMul", "x", normal(32, 16) / 6) for _ in range(2))
    angles = np.outer(np.arange(8), 0.7 ** np.arange(8)).astype(np.float32)
    tables = np.cos(angles), np.sin(angles)
    seen = ints(1, 1, 1, 0, 1)[None].astype(np.int32)
    positions = ints(0, 1, 2, 3, 4)[None]
    lengths = np.array([4], np.int32), np.array(5, np.int32)
    several(
        g,
        "GroupQueryAttention",
        "x",
        keys,
        values,
        "",
        "",
        *lengths,
        *tables,
        names=["grouped", "k", "v"],
        num_heads=2,
        kv_num_heads=1,
        do_rotary=1,
        **RUNTIME,
    )
    several(
        g,
        "SkipLayerNormalization",
        "x",
        g("Tanh", "x"),
        normal(32),
        normal(32),
        normal(32),
        names=["skip", "", "", "sum"],
        **RUNTIME,
    )
    model = g.model(
        "grouped",
        "skip",
        "sum",
        g(
            "Attention",
            "x",
            keys,
            values,
            q_num_heads=2,
            kv_num_heads=1,
            is_causal=1,
            name="causal",
        ),
        g(
            "Attention",
            "x",
            keys,
            values,
            normal(5, 5) > -1,
            q_num_heads=4,
            kv_num_heads=2,
            name="masked",
        ),
        g("RotaryEmbedding", "x", *tables, positions, num_heads=2, name="rotary"),
        g("RotaryEmbedding", "x", positions, *tables, interleaved=1, name="interleaved", **RUNTIME),
        g(
            "Attention",
            "x",
            normal(32, 48) / 6,
            normal(48),
            seen,
            num_heads=2,
            name="packed",
            **RUNTIME,
        ),
        g(
            "MultiHeadAttention",
            keys,
            values,
            keys,
            normal(48) / 3,
            seen,
            num_heads=2,
            name="heads",
            **RUNTIME,
        ),
        g("SkipSimplifiedLayerNormalization", "x", "x", normal(32), name="rms", **RUNTIME),
        g("FusedMatMul", "x", normal(3, 32), transB=1, alpha=0.5, name="product", **RUNTIME),
        g("BiasGelu", "x", normal(32), name="gelu", **RUNTIME),
        g("QuickGelu", "x", name="quick", **RUNTIME),
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def opset_8() -> onnx.ModelProto:
    g = Graph(8, x=[1, 2, 3, 4])
    x = g("Clip", g("Pad", "x", pads=[0, 0, 1, 0, 0, 0, 0, 2], value=0.5), min=-1.0, max=2.0)
    return g.model(
        g("Upsample", x, scales=[1.0, 1.0, 2.0, 3.0], name="nearest"),
        g("Upsample", x, scales=[1.0, 1.0, 2.0, 2.0], mode="linear", name="linear"),
        g("Slice", x, starts=[1], ends=[3], axes=[3], name="part"),
    )


def quantized(samples: Any, kind: quantization.QuantFormat) -> onnx.ModelProto:
    """By ONNX Runtime's quantizer."""
    g = Graph(17, x=[1, 3, 6, 6])
    x = g("Relu", g("Conv", "x", normal(8, 3, 3, 3) / 4, normal(8) / 4, pads=[1, 1, 1, 1]))
    x = g("Conv", x, normal(4, 8, 1, 1) / 3, normal(4) / 4)
    model = g.model(g("MatMul", g("Flatten", x), normal(144, 5) / 12, name="y"))

    class Samples(quantization.CalibrationDataReader):
        feeds = iter([{"x": each[None]} for each in samples])

        def get_next(self) -> Any:
            return next(self.feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.onnx"
        quantization.quantize_static(model, file, Samples(), quant_format=kind, per_channel=True)
        return onnx.load(file)


def main() -> None:
    write("recurrent", recurrent(), x=normal(8, 5, 3))
    x = normal(8, 4)
    # Rounding must not change the branch.
    x[:, 0] += np.sign(x[:, 0]) / 4
    write("control_flow", control_flow(), x=x)
    write("named_sizes", named_sizes(), x=normal(4, 2, 6))
    write("statistics", statistics(), x=normal(3, 4, 3, 5))
    write("volumes", volumes(), x=normal(2, 4, 5, 4, 6))
    write("resampling", resampling(), x=normal(3, 2, 6, 8))
    write("fused", fused(), x=normal(2, 5, 32))
    write("opset_8", opset_8(), x=normal(4, 2, 3, 4))
    x = normal(8, 3, 6, 6)
    write("qdq", quantized(x, quantization.QuantFormat.QDQ), x=x)
    write("qlinear", quantized(x, quantization.QuantFormat.QOperator), x=x)


if __name__ == "__main__":
    main()
