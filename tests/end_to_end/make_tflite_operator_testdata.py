"""Writes more of testdata/: the TFLite operators that become several layers, and an int8 model.

Needs what make_tflite_testdata.py does.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from keras import layers
from make_tflite_testdata import SAME, Graph, ints, make, normal, window, write


def custom(g: Graph, code: str, options: bytes, *operands: Any, name: str) -> None:
    g("CUSTOM", *operands, name=name)
    g.model.operatorCodes[-1].customCode = code
    g.graph.operators[-1].customOptions = np.frombuffer(options, np.uint8)


def logic() -> bytes:
    g = Graph(x=[1, 2, 4])
    [x] = g.inputs
    fixed = normal(2, 4)
    # The choice is between two numbers that are equal where it changes.
    for op in ("GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "EQUAL", "NOT_EQUAL"):
        g("SELECT_V2", g(op, x, fixed, dtype="bool"), x, fixed, name=op.lower())
    g("LOG_SOFTMAX", x, name="log_softmax")
    g("L2_NORMALIZATION", x, name="unit", L2Norm={})
    response = {"radius": 1, "bias": 1.0, "alpha": 0.5, "beta": 0.75}
    g(
        "LOCAL_RESPONSE_NORMALIZATION",
        g("RESHAPE", x, ints(1, 1, 2, 4)),
        name="local",
        LocalResponseNormalization=response,
    )
    g("REDUCE_PROD", x, ints(1), name="product", Reducer={})
    g("CUMSUM", x, np.array(2, np.int32), name="sums", Cumsum={"reverse": True})
    g("REVERSE_V2", x, ints(2), name="reversed")
    g("GATHER_ND", x, ints([[0, 1], [0, 0]]), name="gathered")
    g("SCATTER_ND", ints([[0, 2], [0, 2]]), x, ints(1, 3, 4), name="scattered")
    g("ATAN2", g("ADD", g("ABS", x), 1.0), x, name="angle")
    g("FLOOR_MOD", g("ADD", x, 10.0), 20.0, name="remainder")
    return g.file()


def volumes() -> bytes:
    g = Graph(x=[1, 4, 5, 4, 2])
    options = window(SAME, 1, 2, strideD=2, dilationDFactor=1, dilationHFactor=2, dilationWFactor=1)
    g("CONV_3D", *g.inputs, normal(3, 2, 2, 2, 3) / 4, normal(3), name="conv", Conv3D=options)

    # Rows 0 and 2 of a 3x4 matrix have one block of 1x2 each.
    def listed(*values: int) -> Any:
        return make("Uint8Vector", values=np.array(values, np.uint8))

    kind = schema.SparseIndexVector.Uint8Vector
    blocks = make(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=kind,
        arraySegments=listed(0, 1, 1, 2),
        arrayIndicesType=kind,
        arrayIndices=listed(1, 0),
    )
    levels = [
        make("DimensionMetadata", denseSize=3),
        blocks,
        make("DimensionMetadata", denseSize=2),
    ]
    stored = g.constant(
        normal(4),
        sparsity=make(
            "SparsityParameters", traversalOrder=[0, 1, 2], blockMap=[1], dimMetadata=levels
        ),
    )
    g.graph.tensors[stored].shape = [3, 4]
    dense = g("DENSIFY", stored)
    g.graph.tensors[dense].shape = [3, 4]
    g(
        "FULLY_CONNECTED",
        g("RESHAPE", *g.inputs, ints(1, 40, 4)),
        dense,
        -1,
        name="sparse",
        FullyConnected={"keepNumDims": True},
    )
    return g.file()


def detections(by_class: bool) -> bytes:
    g = Graph(x=[1, 12, 8])
    [x] = g.inputs
    offsets = g("SLICE", x, ints(0, 0, 0), ints(1, 12, 4))
    scores = g("LOGISTIC", g("SLICE", x, ints(0, 0, 4), ints(1, 12, 4)))
    anchors = np.hstack([normal(12, 2) / 5, np.full((12, 2), 0.5, np.float32)])
    options = {
        "max_detections": 8,
        "max_classes_per_detection": 1,
        "detections_per_class": 3,
        "use_regular_nms": by_class,
        "num_classes": 3,
        "nms_score_threshold": 0.7,
        "nms_iou_threshold": 0.4,
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
    }
    custom(
        g,
        "TFLite_Detection_PostProcess",
        bytes(flexbuffers.Dumps(options)),
        offsets,
        scores,
        anchors,
        name="boxes",
    )
    for name in ("classes", "scores", "count"):
        g.further_output(name)
    return g.file()


def recurrent() -> bytes:
    g = Graph(x=[1, 5, 3])
    states = [g.tensor(shape=[1, 4], isVariable=True) for _ in range(2)]
    weights = [*(normal(4, 3) / 2 for _ in range(4)), *(normal(4, 4) / 3 for _ in range(4))]
    biases = [normal(4) / 3 for _ in range(4)]
    g(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        *g.inputs,
        *weights,
        -1,
        -1,
        -1,
        *biases,
        -1,
        -1,
        *states,
        -1,
        -1,
        -1,
        -1,
        name="y",
        UnidirectionalSequenceLSTM={
            "fusedActivationFunction": schema.ActivationFunctionType.TANH,
            "cellClip": 10.0,
        },
    )
    return g.file()


def looping() -> bytes:
    """Keras' recurrent layers become WHILE."""
    x = keras.Input((4, 3), batch_size=1, name="x")
    model = keras.Model(x, {"y": layers.GRU(3)(layers.LSTM(4, return_sequences=True)(x))})
    return bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())


def int8(samples: Any) -> bytes:
    image = keras.Input((6, 6, 3), name="x")
    x = layers.Conv2D(8, 3, padding="same", activation="relu", bias_initializer="normal")(image)
    x = layers.Add()([x, layers.DepthwiseConv2D(3, padding="same")(x)])
    model = keras.Model(image, {"y": layers.Dense(5)(layers.Flatten()(layers.MaxPool2D()(x)))})
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([each[None]] for each in samples)
    return bytes(converter.convert())


def main() -> None:
    keras.utils.set_random_seed(0)
    write("logic", logic(), x=normal(6, 2, 4))
    write("volumes", volumes(), x=normal(2, 4, 5, 4, 2))
    write("detections", detections(by_class=False), x=normal(4, 12, 8))
    write("detections_by_class", detections(by_class=True), x=normal(4, 12, 8))
    write("recurrent", recurrent(), x=normal(6, 5, 3))
    write("looping", looping(), x=normal(6, 4, 3))
    x = normal(8, 6, 6, 3)
    write("int8", int8(x), x=x)


if __name__ == "__main__":
    main()
