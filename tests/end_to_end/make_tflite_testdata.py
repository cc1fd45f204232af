"""Writes to testdata/: tiny TFLite models, their inputs, and what LiteRT computes from them.

Needs ai-edge-litert, numpy and tensorflow. The files are written with LiteRT's schema, not Tare's.
"""

from pathlib import Path
from typing import Any

import flatbuffers
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

FOLDER = Path(__file__).parent / "testdata"
RANDOM = np.random.default_rng(0)
SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3

Floats = NDArray[np.float32]


def normal(*shape: int) -> Floats:
    return RANDOM.standard_normal(shape, np.float32)


def ints(*values: Any) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def make(table: str, **fields: Any) -> Any:
    return getattr(schema, f"{table}T")(**fields)


class Graph:
    """Builds a model. An operand is a tensor's index, or else a constant."""

    def __init__(self, **inputs: list[int]) -> None:
        self.graph = make("SubGraph", tensors=[], operators=[], outputs=[])
        self.model = make(
            "Model", version=3, subgraphs=[self.graph], operatorCodes=[], buffers=[make("Buffer")]
        )
        self.inputs = self.graph.inputs = [
            self.tensor(name, shape=[abs(size) for size in shape], shapeSignature=shape)
            for name, shape in inputs.items()
        ]

    def tensor(self, name: str = "", dtype: str = "float32", **fields: Any) -> int:
        index = len(self.graph.tensors)
        kind = getattr(schema.TensorType, dtype.upper())
        self.graph.tensors.append(make("Tensor", name=name or f"t{index}", type=kind, **fields))
        return index

    def constant(self, value: Any, **fields: Any) -> int:
        array = np.array(value, np.float32) if isinstance(value, float) else value
        self.model.buffers.append(make("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        buffer = len(self.model.buffers) - 1
        return self.tensor("", array.dtype.name, shape=list(array.shape), buffer=buffer, **fields)

    def __call__(
        self, op: str, *operands: Any, name: str = "", dtype: str = "float32", **options: Any
    ) -> int:
        """An output that has a name is the model's. `options` is one table, such as Add={}."""
        code = getattr(schema.BuiltinOperator, op)
        codes = self.model.operatorCodes
        codes.append(make("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        inputs = [each if isinstance(each, int) else self.constant(each) for each in operands]
        output = self.tensor(name, dtype, shape=[])
        node = make("Operator", opcodeIndex=len(codes) - 1, inputs=inputs, outputs=[output])
        for table, fields in options.items():
            node.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            node.builtinOptions = make(f"{table}Options", **fields)
        self.graph.operators.append(node)
        self.graph.outputs += [output] if name else []
        return output

    def further_output(self, name: str) -> None:
        """Gives the last operator one more, which is the model's."""
        self.graph.outputs.append(self.tensor(name, shape=[]))
        self.graph.operators[-1].outputs.append(self.graph.outputs[-1])

    def file(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def fused(activation: int, **fields: Any) -> dict[str, Any]:
    return {"fusedActivationFunction": activation, **fields}


def window(padding: int, height: int, width: int, **fields: Any) -> dict[str, Any]:
    return {"padding": padding, "strideH": height, "strideW": width, **fields}


def windows() -> bytes:
    """No two numbers of a window are equal, so that none can pass for another."""
    g = Graph(x=[1, 10, 9, 4])
    grouped = fused(RELU, **window(SAME, 2, 1, dilationWFactor=3))
    x = g("CONV_2D", *g.inputs, normal(6, 3, 2, 2) / 3, normal(6), Conv2D=grouped)
    x = g("PAD", x, ints([0, 0], [1, 2], [0, 1], [0, 0]))
    doubling = fused(RELU6, **window(VALID, 1, 2, dilationHFactor=2, depthMultiplier=2))
    x = g("DEPTHWISE_CONV_2D", x, normal(1, 2, 3, 12), normal(12), DepthwiseConv2D=doubling)
    pool = window(SAME, 2, 3, filterHeight=3, filterWidth=2)
    g("MAX_POOL_2D", x, name="max", Pool2D=pool)
    x = g("AVERAGE_POOL_2D", x, name="average", Pool2D=pool)
    g("FULLY_CONNECTED", x, normal(5, 72) / 20, -1, name="flat", FullyConnected=fused(RELU_N1_TO_1))
    rows = {"keepNumDims": True}
    x = g("FULLY_CONNECTED", x, normal(3, 12) / 4, normal(3), FullyConnected=rows)
    g("SOFTMAX", x, name="softmax", Softmax={"beta": 0.5})
    return g.file()


def arithmetic() -> bytes:
    g = Graph(x=[-1, 4, 5, 3], gain=[-1, 1, 1, 3])
    x, gain = g.inputs
    y = g("MUL", x, gain, Mul=fused(RELU_N1_TO_1))
    y = g("SUB", normal(5, 1), g("ADD", y, x, Add=fused(RELU)), name="sub", Sub=fused(RELU6))
    g("DIV", y, np.abs(normal(3)) + 1, name="div", Div=fused(RELU_N1_TO_1))
    g("ADD_N", x, y, x, name="add_n")
    g("SQUARED_DIFFERENCE", x, gain, name="squared")
    g("MEAN", x, ints(2, -2, 1), name="mean", Reducer={"keepDims": True})
    g("SUM", x, ints(1, 3), name="sum", Reducer={})
    g("REDUCE_MAX", x, ints(1, 2), name="image_max", Reducer={})
    g("REDUCE_MAX", x, ints(3, 1), name="apart_max", Reducer={"keepDims": True})
    g("BATCH_MATMUL", x, normal(2, 3), name="right", BatchMatMul={"adjY": True})
    g("BATCH_MATMUL", normal(5, 2), x, name="left", BatchMatMul={"adjX": True})
    return g.file()


def activations() -> bytes:
    g = Graph(x=[-1, 8])
    [x] = g.inputs
    anywhere = ["ABS", "COS", "ELU", "EXP", "GELU", "HARD_SWISH", "LOGISTIC", "NEG", "RELU"]
    for op in [*anywhere, "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "SIN", "SQUARE", "TANH"]:
        g(op, x, name=op)
    positive = g("ADD", g("ABS", x), 0.5, Add={})
    for op in "LOG", "RSQRT", "SQRT":
        g(op, positive, name=op)
    g("POW", positive, 1.5, name="POW")
    for op in "MAXIMUM", "MINIMUM", "PRELU":
        g(op, x, 0.25, name=op)
    g("GELU", x, name="GELU_tanh", Gelu={"approximate": True})
    g("LEAKY_RELU", x, name="LEAKY_RELU", LeakyRelu={"alpha": 0.1})
    return g.file()


def movement() -> bytes:
    g = Graph(x=[-1, 4, 6, 8])
    [x] = g.inputs
    g("DEPTH_TO_SPACE", x, name="wide", DepthToSpace={"blockSize": 2})
    g("SPACE_TO_DEPTH", x, name="deep", SpaceToDepth={"blockSize": 2})
    y = g("PADV2", g("TRANSPOSE", x, ints(0, 3, 1, 2)), ints([0, 0], [0, 0], [1, 0], [0, 2]), 0.5)
    g("CONCATENATION", y, g("NEG", y), name="joined", Concatenation=fused(0, axis=-2))
    y = g("PACK", x, g("ABS", x), name="packed", Pack={"valuesCount": 2, "axis": -1})

    shape = g("SHAPE", x, dtype="int32", Shape={"outType": schema.TensorType.INT32})
    slicing = ints(0), ints(1), ints(1)
    batch = g("STRIDED_SLICE", shape, *slicing, dtype="int32", StridedSlice={"shrinkAxisMask": 1})
    image = g("GATHER", shape, ints(2, 1), dtype="int32", Gather={})
    places = g("REDUCE_PROD", image, ints(0), dtype="int32", Reducer={})
    rows = g("PACK", batch, places, np.int32(-1), dtype="int32", Pack={"valuesCount": 3})
    y = g("EXPAND_DIMS", g("RESHAPE", y, rows), np.int32(-1))
    y = g("SQUEEZE", y, name="rows", Squeeze={"squeezeDims": [3]})
    backwards = ints(-2), ints(0), ints(-1)
    sizes = g("STRIDED_SLICE", shape, *backwards, dtype="int32", StridedSlice={})
    y = g("RESHAPE", y, Reshape={"newShape": [-1, 192, 2]})
    g("MUL", y, g("CAST", sizes), name="scaled", Mul={})
    return g.file()


def sampling() -> bytes:
    g = Graph(x=[1, 5, 4, 2])
    [x] = g.inputs
    g("PRELU", x, np.abs(normal(1, 1, 2)), name="prelu")
    g("MINIMUM", x, g("MAXIMUM", g("NEG", x), normal(4, 1)), name="limited")
    for mode, name in enumerate(["reflect", "symmetric"]):
        g(
            "MIRROR_PAD",
            x,
            ints([0, 0], [1, 2], [3, 0], [0, 0]),
            name=name,
            MirrorPad={"mode": mode},
        )
    for mode in "", "alignCorners", "halfPixelCenters":
        options = {mode: True} if mode else {}
        g("RESIZE_BILINEAR", x, ints(8, 3), name=f"bilinear{mode}", ResizeBilinear=options)
        g(
            "RESIZE_NEAREST_NEIGHBOR",
            x,
            ints(9, 6),
            name=f"nearest{mode}",
            ResizeNearestNeighbor=options,
        )
    # Output 5 is on the border of two pixels.
    tall = g("TILE", g("RESHAPE", x, ints(1, 20, 2, 1)), ints(1, 2, 1, 1))
    tall = g("SLICE", tall, ints(0, 0, 0, 0), ints(1, 26, 2, 1))
    g("RESIZE_NEAREST_NEIGHBOR", tall, ints(11, 2), name="border", ResizeNearestNeighbor=options)
    weights = normal(3, 3, 4, 2)
    same = fused(RELU, **window(SAME, 2, 3))
    g("TRANSPOSE_CONV", ints(1, 10, 11, 3), weights, x, normal(3), name="same", TransposeConv=same)
    g(
        "TRANSPOSE_CONV",
        ints(1, 11, 7, 3),
        weights,
        x,
        name="valid",
        TransposeConv=window(VALID, 2, 1),
    )
    g("SLICE", x, ints(0, 1, 2, 0), ints(-1, 3, -1, 1), name="slice")
    # x[..., ::-2, None, 1]
    masks = {"ellipsisMask": 1, "beginMask": 2, "endMask": 2, "newAxisMask": 4, "shrinkAxisMask": 8}
    g(
        "STRIDED_SLICE",
        x,
        ints(0, 0, 0, 1),
        ints(0, 0, 0, 2),
        ints(1, -2, 1, 1),
        name="strided",
        StridedSlice=masks,
    )
    g("SPLIT", np.int32(2), x, name="left", Split={"numSplits": 2})
    g.further_output("right")
    g("SPLIT_V", x, ints(-1, 2), np.int32(1), name="top", SplitV={"numSplits": 2})
    g.further_output("bottom")
    g("UNPACK", x, name="first", Unpack={"num": 2, "axis": -1})
    g.further_output("second")
    # Each channel is the larger somewhere, and by far.
    apart = g("ADD", x, np.eye(2, dtype=np.float32)[RANDOM.integers(2, size=(5, 4))] * 20, Add={})
    kind = {"outputType": schema.TensorType.INT32}
    g("ARG_MAX", apart, ints(3), name="arg_max", dtype="int32", ArgMax=kind)
    return g.file()


def converted(half: bool) -> bytes:
    """A mobile network's block and head, as people write them, by TensorFlow's converter."""
    keras.utils.set_random_seed(0)
    layers = keras.layers
    image = keras.Input((8, 8, 3), name="x")
    x = layers.Conv2D(4, 3, 2, "same", use_bias=False)(layers.Rescaling(0.5, -0.1)(image))
    x = layers.Activation("silu")(layers.BatchNormalization(beta_initializer="ones")(x))
    y = layers.ReLU(6)(layers.DepthwiseConv2D(3, padding="same", dilation_rate=(2, 3))(x))
    gate = layers.Dense(4, "sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    x = layers.Reshape((16, 4))(x + y * gate)
    x = layers.Conv1D(3, 3, dilation_rate=5, padding="causal", bias_initializer="ones")(x)
    x = layers.MaxPooling1D(2)(layers.Activation("hard_silu")(x))
    model = keras.Model(image, {"logits": layers.Dense(5)(layers.Flatten()(x))})
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if half:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16]
    return bytes(converter.convert())


def u_net() -> bytes:
    """Keras writes its nearest upsampling with TILE."""
    keras.utils.set_random_seed(0)
    layers = keras.layers
    image = keras.Input((4, 4, 3), name="x")
    deep = layers.Conv2D(4, 3, 2, "same", activation="relu")(image)
    up = layers.Conv2DTranspose(2, 3, 2, "same")(deep)
    x = layers.Concatenate()([image, up, layers.UpSampling2D()(deep)])
    model = keras.Model(image, {"mask": layers.Conv2D(2, 1)(x)})
    return bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())


def write(name: str, model: bytes, **inputs: Floats) -> None:
    litert = Interpreter(model_content=model)
    litert.allocate_tensors()
    if litert.get_signature_list():
        signature = litert.get_signature_runner()
        feeds, fetches = signature.get_input_details(), signature.get_output_details()
        # LiteRT runs nothing else while this exists.
        del signature
    else:
        feeds = {port["name"]: port for port in litert.get_input_details()}
        fetches = {port["name"]: port for port in litert.get_output_details()}
    results: dict[str, list[Floats]] = {key: [] for key in fetches}
    for sample in range(len(inputs["x"])):
        for key, port in feeds.items():
            litert.set_tensor(port["index"], inputs[key][sample : sample + 1])
        litert.reset_all_variables()
        litert.invoke()
        for key, port in fetches.items():
            results[key].append(litert.get_tensor(port["index"]))
    outputs = {key: np.concatenate(parts) for key, parts in results.items()}
    (FOLDER / f"litert_{name}.tflite").write_bytes(model)
    np.savez(FOLDER / f"litert_{name}_inputs.npz", allow_pickle=False, **inputs)
    np.savez_compressed(FOLDER / f"litert_{name}_outputs.npz", allow_pickle=False, **outputs)


def main() -> None:
    write("windows", windows(), x=normal(8, 10, 9, 4))
    write("arithmetic", arithmetic(), gain=normal(8, 1, 1, 3), x=normal(8, 4, 5, 3))
    write("activations", activations(), x=normal(8, 8))
    write("movement", movement(), x=normal(2, 4, 6, 8))
    write("keras", converted(half=False), x=normal(8, 8, 8, 3))
    write("float16", converted(half=True), x=normal(8, 8, 8, 3))
    write("sampling", sampling(), x=normal(4, 5, 4, 2))
    write("u_net", u_net(), x=normal(8, 4, 4, 3))


if __name__ == "__main__":
    main()
