"""Arithmetic and layers on floats and plain integers, against LiteRT."""

import numpy as np
import pytest

from tests.models.tflite.builder import Activation, Model, Padding, options
from tests.models.tflite.cases import (
    Fixed,
    assert_agrees,
    assert_same,
    integers,
    named,
    normal,
    single,
)
from tests.models.tflite.runners import Ingot, LiteRT

X = 3 * normal(2, 3, 4)
POSITIVE = np.abs(X) + 0.1
WHOLE = integers(-9, 9, 2, 3, 4)
DIVISORS = np.int32([2, -3, 5, -1])
FLAGS = normal(2, 3, 4) > 0
IMAGE = normal(2, 9, 8, 6)
VOLUME = normal(1, 4, 5, 6, 3)
BOOL = ["bool"]

UNARY = "ABS NEG CEIL FLOOR ROUND EXP SIN COS TANH LOGISTIC HARD_SWISH SQUARE SIGN RELU RELU6"
UNARY += " RELU_0_TO_1 RELU_N1_TO_1 ELU GELU LOG_SOFTMAX"
BINARY = "ADD SUB MUL DIV MINIMUM MAXIMUM FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE"
COMPARISONS = "LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL"

ELEMENTWISE = [
    *((name, [X]) for name in UNARY.split()),
    *((name, [POSITIVE]) for name in ("SQRT", "RSQRT", "LOG")),
    *((name, [X, normal(3, 1)]) for name in BINARY.split()),
    *((name, [WHOLE, DIVISORS]) for name in BINARY.split()),
    *(
        (name, [np.float32(WHOLE), np.float32(DIVISORS)], None, BOOL)
        for name in COMPARISONS.split()
    ),
    *((name, [FLAGS, FLAGS[0, 0]]) for name in ("LOGICAL_AND", "LOGICAL_OR", "EQUAL")),
    *(
        (name, [X, normal(4)], options(name.title(), fused_activation_function=activation))
        for name, activation in (("ADD", 1), ("SUB", 2), ("MUL", 3), ("DIV", 1))
    ),
    *(("CAST", [X], None, [dtype]) for dtype in ("int32", "int64", "int16", "bool")),
    ("CAST", [WHOLE], None, ["float32"]),
    ("CAST", [WHOLE], None, ["int64"]),
    ("ROUND", [np.float32([0.5, 1.5, -2.5])]),
    ("LOGICAL_NOT", [FLAGS]),
    ("BITWISE_XOR", [WHOLE, DIVISORS]),
    ("POW", [POSITIVE, normal(4)]),
    ("ADD_N", [X, POSITIVE, normal(2, 3, 4)]),
    ("GELU", [X], options("Gelu", approximate=True)),
    ("LEAKY_RELU", [X], options("LeakyRelu", alpha=1.5)),
    ("PRELU", [IMAGE, Fixed(normal(1, 1, 6))]),
    ("SELECT", [np.array([True, False]), X, POSITIVE], None, ["float32"]),
    ("SELECT_V2", [FLAGS[0, 0], X, normal(3, 1)], None, ["float32"]),
]

WINDOWS = [
    {"padding": Padding.SAME, "stride_h": 2, "stride_w": 3},
    {"padding": Padding.VALID, "stride_h": 1, "stride_w": 2},
]
RELU6 = {"fused_activation_function": Activation.RELU6}


def weighted(x, shape, outputs):
    return [x, Fixed(normal(*shape)), Fixed(normal(outputs))]


def window_cases(window):
    dilated = window | RELU6 | {"dilation_h_factor": 2}
    deep = window | RELU6 | {"stride_d": 2, "dilation_w_factor": 2}
    pool = options("Pool2D", filter_height=3, filter_width=2, **window, **RELU6)
    for inputs in (6, 3):
        yield "CONV_2D", weighted(IMAGE, (8, 3, 2, inputs), 8), options("Conv2D", **dilated)
    for times in (1, 2):
        table = options("DepthwiseConv2D", depth_multiplier=times, **dilated)
        yield "DEPTHWISE_CONV_2D", weighted(IMAGE, (1, 3, 2, 6 * times), 6 * times), table
    yield "CONV_3D", weighted(VOLUME, (2, 3, 2, 3, 4), 4), options("Conv3D", **deep)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        yield name, [IMAGE], pool


def transposed_cases():
    for window, sizes in zip(WINDOWS, ([2, 17, 24, 5], [2, 12, 17, 5]), strict=True):
        operands = [sizes, Fixed(normal(5, 4, 3, 6)), IMAGE, Fixed(normal(5))]
        yield "TRANSPOSE_CONV", operands, options("TransposeConv", **window, **RELU6)
    operands = [[1, 8, 10, 18, 2], Fixed(normal(3, 2, 4, 2, 3)), VOLUME]
    yield "CONV_3D_TRANSPOSE", operands, options("Conv3D", stride_d=2, **WINDOWS[0])


LAYERS = [
    *(case for window in WINDOWS for case in window_cases(window)),
    *transposed_cases(),
    ("FULLY_CONNECTED", weighted(X, (9, 12), 9), options("FullyConnected", **RELU6)),
    ("FULLY_CONNECTED", weighted(X, (9, 4), 9), options("FullyConnected", keep_num_dims=True)),
    ("FULLY_CONNECTED", [X, normal(5, 4), None], options("FullyConnected")),
    ("BATCH_MATMUL", [X, normal(4, 5)], options("BatchMatMul")),
    ("BATCH_MATMUL", [X, normal(3, 1, 5, 3)], options("BatchMatMul", adj_x=True, adj_y=True)),
    ("SOFTMAX", [X], options("Softmax", beta=0.7)),
    ("L2_NORMALIZATION", [X * np.float32([[1], [0], [1e-8]])], options("L2Norm")),
    *(
        (name, [IMAGE, sizes], options(name.title().replace("_", ""), **mode))
        for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
        for mode in ({}, {"align_corners": True}, {"half_pixel_centers": True})
        for sizes in ([17, 16], [4, 5])
    ),
]

REDUCERS = "SUM MEAN REDUCE_PROD REDUCE_MIN REDUCE_MAX"
REDUCTIONS = [
    *((name, [X, [0, -1, 2]], options("Reducer")) for name in REDUCERS.split()),
    *((name, [WHOLE, 1], options("Reducer", keep_dims=True)) for name in REDUCERS.split()),
    *((name, [FLAGS, [0]], options("Reducer")) for name in ("REDUCE_ALL", "REDUCE_ANY")),
    ("SUM", [X, np.int32([1])], options("Reducer")),
    ("ARG_MAX", [X, 1], options("ArgMax", output_type=2), ["int32"]),
    ("ARG_MIN", [np.int8(WHOLE), [-1]], options("ArgMin", output_type=4), ["int64"]),
    ("TOPK_V2", [np.float32(WHOLE), 3], None, ["float32", "int32"]),
    ("CUMSUM", [X, 1], options("Cumsum", exclusive=True)),
    ("CUMSUM", [WHOLE, -1], options("Cumsum", reverse=True)),
]


@pytest.mark.parametrize(**named(ELEMENTWISE + LAYERS + REDUCTIONS))
def test_an_operator_agrees_with_litert(case):
    assert_agrees(*single(*case))


def test_the_response_norm_sees_both_sides_alike():
    """LiteRT's reference kernel leaves out the last neighbour; its usual one does not."""
    table = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.75)
    model, feeds = single("LOCAL_RESPONSE_NORMALIZATION", [IMAGE], table)
    assert_agrees(model, feeds, reference=lambda data: LiteRT(data, optimized=True))


def test_float16_weights_are_widened():
    model = Model()
    x, y, weights = model.input((2, 64)), model.tensor((2, 48)), model.tensor((48, 64))
    model.operator("DEQUANTIZE", [model.constant(np.float16(normal(48, 64)))], [weights])
    model.operator("FULLY_CONNECTED", [x, weights, None], [y], options("FullyConnected"))
    model.output(y)
    assert_agrees(model, [normal(2, 64)])


HYBRID = [
    ("FULLY_CONNECTED", (300, 432), 0, options("FullyConnected")),
    ("CONV_2D", (8, 3, 3, 6), 0, options("Conv2D", **WINDOWS[0])),
    ("DEPTHWISE_CONV_2D", (1, 3, 3, 6), 3, options("DepthwiseConv2D", **WINDOWS[0])),
]


@pytest.mark.parametrize(**named(HYBRID))
def test_hybrid_layers_compute_with_the_real_weights(case):
    name, shape, axis, table = case
    codes = integers(-127, 128, *shape, dtype=np.int8)
    scales = np.abs(normal(shape[axis])) / 100
    real = np.moveaxis(np.moveaxis(codes, axis, -1) * scales, -1, axis)
    bias = Fixed(normal(shape[axis]))
    hybrid, _ = single(name, [IMAGE, Fixed(codes, {"scale": scales, "axis": axis}), bias], table)
    plain, _ = single(name, [IMAGE, Fixed(real), bias], table)
    assert_same(Ingot(hybrid.pack())(IMAGE), LiteRT(plain.pack())(IMAGE))


def test_hybrid_weights_may_have_four_bits():
    codes, scales = integers(-8, 8, 5, 4), np.abs(normal(5))
    weights = Fixed(codes, {"dtype": "int4", "scale": scales})
    model, _ = single("FULLY_CONNECTED", [X[0], weights, None], options("FullyConnected"))
    assert_same(Ingot(model.pack())(X[0]), [np.float32(X[0] @ codes.T * scales)])


def test_early_hybrid_weights_are_signed_though_declared_as_uint8():
    codes = integers(-127, 128, 5, 4, dtype=np.int8)
    weights = Fixed(codes.view(np.uint8), {"scale": 0.5})
    model, _ = single("FULLY_CONNECTED", [X[0], weights, None], options("FullyConnected"))
    assert_same(Ingot(model.pack())(X[0]), [X[0] @ codes.T * 0.5])


@pytest.mark.parametrize("scale", [0.02, np.abs(normal(7))], ids=["table", "rows"])
def test_a_hybrid_embedding_gives_floats(scale):
    table = Fixed(integers(-127, 128, 7, 4, dtype=np.int8), {"scale": scale})
    assert_agrees(*single("EMBEDDING_LOOKUP", [np.int32([6, 0, 2]), table], None, ["float32"]))
