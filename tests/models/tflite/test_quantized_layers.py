"""Convolutions, products and pools of quantized tensors."""

import numpy as np
import pytest

from tests.models.tflite.builder import Activation, Padding, options
from tests.models.tflite.coded import Coded, Dice, check, integers

all_types = pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
both_widths = pytest.mark.parametrize("dtype", ["int8", "int16"])

# Kernel, strides, dilations, padding and activation.
WINDOWS = [
    ((1, 1), (1, 1), (1, 1), Padding.VALID, Activation.NONE),
    ((3, 3), (1, 1), (1, 1), Padding.SAME, Activation.RELU),
    ((3, 3), (2, 2), (1, 1), Padding.SAME, Activation.RELU6),
    ((4, 2), (3, 1), (1, 1), Padding.SAME, Activation.RELU_N1_TO_1),
    ((2, 3), (1, 2), (1, 1), Padding.VALID, Activation.NONE),
    ((3, 2), (1, 1), (2, 3), Padding.SAME, Activation.NONE),
]
windows = pytest.mark.parametrize("case", range(len(WINDOWS)))


def slide(kind, case, sizes, **more):
    """The kernel, the sizes of the result, and the options."""
    kernel, strides, dilations, padding, activation = WINDOWS[case]
    if kind in ("Conv2D", "DepthwiseConv2D"):
        more |= {"dilation_h_factor": dilations[0], "dilation_w_factor": dilations[1]}
    spans = (np.array(kernel) - 1) * dilations * (padding == Padding.VALID)
    more |= {"stride_h": strides[0], "stride_w": strides[1], "padding": padding}
    table = options(kind, fused_activation_function=activation, **more)
    return kernel, tuple(-((spans - sizes) // strides)), table


def check_layer(dice, name, x, weights, shape, table, has_bias=True, bias_type=None):
    bias = dice.bias(shape[-1], x, weights, bias_type) if has_bias else None
    reach = 3 * (np.prod(weights.shape) / shape[-1]) ** 0.5
    check(dice, name, [x, weights, bias], dice.tensor(shape, reach), table)


@all_types
@windows
def test_convolution(case, dtype):
    dice = Dice(dtype, case)
    kernel, sizes, table = slide("Conv2D", case, (10, 9))
    weights = dice.weights((19, *kernel, 5), 0 if case else None)
    check_layer(dice, "CONV_2D", dice.tensor((2, 10, 9, 5)), weights, (2, *sizes, 19), table)


@both_widths
def test_grouped_convolution_without_a_bias(dtype):
    dice = Dice(dtype, 0)
    kernel, sizes, table = slide("Conv2D", 1, (6, 7))
    x, weights = dice.tensor((1, 6, 7, 6)), dice.weights((12, *kernel, 2), 0)
    check_layer(dice, "CONV_2D", x, weights, (1, *sizes, 12), table, has_bias=False)


@all_types
@windows
def test_depthwise_convolution(case, dtype):
    dice = Dice(dtype, case)
    copies = case % 3 + 1
    kernel, sizes, table = slide("DepthwiseConv2D", case, (10, 9), depth_multiplier=copies)
    x, weights = dice.tensor((2, 10, 9, 7)), dice.weights((1, *kernel, 7 * copies), 3)
    check_layer(dice, "DEPTHWISE_CONV_2D", x, weights, (2, *sizes, 7 * copies), table)


@all_types
@windows
def test_transposed_convolution(case, dtype):
    dice = Dice(dtype, case)
    shape = (2, 10, 9, 6)
    kernel, sizes, table = slide("TransposeConv", case, shape[1:3])
    x, weights = dice.tensor((2, *sizes, 5)), dice.weights((6, *kernel, 5), 0)
    inputs = [integers(shape), weights, x] + [dice.bias(6, x, weights)] * (case % 2)
    check(dice, "TRANSPOSE_CONV", inputs, dice.tensor(shape, 10), table)


@all_types
@pytest.mark.parametrize("axis", [None, 0])
@pytest.mark.parametrize(
    ("shape", "result"), [((1, 37), (1, 21)), ((3, 4, 37), (3, 4, 21)), ((2, 74, 3), (12, 21))]
)
def test_fully_connected(shape, result, axis, dtype):
    dice = Dice(dtype, len(result))
    activation = Activation.RELU if len(shape) == 2 else Activation.NONE
    table = options(
        "FullyConnected", keep_num_dims=len(result) == 3, fused_activation_function=activation
    )
    x, weights = dice.tensor(shape), dice.weights((21, 37), axis)
    check_layer(dice, "FULLY_CONNECTED", x, weights, result, table, has_bias=len(result) == 2)


def test_int16_layers_with_int32_biases():
    dice = Dice("int16", 0)
    x, weights = dice.tensor((40, 9)), dice.weights((30, 9))
    check_layer(dice, "FULLY_CONNECTED", x, weights, (40, 30), None, bias_type="int32")
    x, weights = dice.tensor((1, 5, 8, 9)), dice.weights((30, 1, 1, 9), 0)
    table = slide("Conv2D", 0, (5, 8))[2]
    check_layer(dice, "CONV_2D", x, weights, (1, 5, 8, 30), table, bias_type="int32")


@pytest.mark.parametrize("name", ["FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D"])
def test_int4_weights(name):
    dice = Dice("int8", 0)
    shape, axis, table = {
        "FULLY_CONNECTED": ((5, 5), None, options("FullyConnected", keep_num_dims=True)),
        "CONV_2D": ((5, 3, 3, 5), 0, slide("Conv2D", 1, (6, 7))[2]),
        "DEPTHWISE_CONV_2D": (
            (1, 3, 3, 5),
            3,
            slide("DepthwiseConv2D", 1, (6, 7), depth_multiplier=1)[2],
        ),
    }[name]
    x = dice.tensor((1, 6, 7, 5))
    check_layer(dice, name, x, dice.weights(shape, axis, "int4"), x.shape, table)


@pytest.mark.parametrize("name", ["FULLY_CONNECTED", "CONV_2D"])
def test_weights_that_are_an_input(name):
    dice = Dice("int8", 0)
    is_dense = name == "FULLY_CONNECTED"
    table = options("FullyConnected", keep_num_dims=True)
    weights = dice.weights((8, 5) if is_dense else (8, 3, 3, 5))
    weights.values = None
    table = table if is_dense else slide("Conv2D", 1, (6, 7))[2]
    check_layer(dice, name, dice.tensor((1, 6, 7, 5)), weights, (1, 6, 7, 8), table)


@pytest.mark.parametrize("seed", [0, 2, 4])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("name", "axis"), [("FULLY_CONNECTED", None), ("FULLY_CONNECTED", 0), ("CONV_2D", None)]
)
def test_factor_is_right_to_its_last_bits(name, axis, dtype, seed):
    """Huge biases put each channel next to a tie, which the input crosses in tiny steps."""
    dice = Dice(dtype, seed)
    x, y = Coded((1, 1, 256, 1), dtype, dice.scale(1e-4)), Coded((1, 1, 256, 16), dtype, 1.0)
    shape = (16, 1) if name == "FULLY_CONNECTED" else (16, 1, 1, 1)
    weights = dice.weights(shape, axis)
    weights.values, weights.scale = np.full(shape, weights.zero + 1), weights.scale / 8
    bias = dice.bias(16, x, weights)
    bias.values = ((np.arange(80, 96) + 0.5) / bias.scale.astype(np.float64)).round()
    table = options("FullyConnected", keep_num_dims=True)
    table = slide("Conv2D", 0, (1, 256))[2] if name == "CONV_2D" else table
    check(dice, name, [x, weights, bias], y, table)


@both_widths
@pytest.mark.parametrize("adjoints", range(4))
@pytest.mark.parametrize("is_constant", [False, True])
def test_batch_matmul(is_constant, adjoints, dtype):
    dice = Dice(dtype, adjoints)
    adj_x, adj_y = bool(adjoints & 1), bool(adjoints & 2)
    a = dice.tensor((2, 1, 11, 6) if adj_x else (2, 1, 6, 11))
    matrix = (7, 11) if adj_y else (11, 7)
    b = dice.constant(matrix) if is_constant else dice.tensor((3, *matrix))
    y = dice.tensor((2, 1 if is_constant else 3, 6, 7), 50)
    check(dice, "BATCH_MATMUL", [a, b], y, options("BatchMatMul", adj_x=adj_x, adj_y=adj_y))


@all_types
@pytest.mark.parametrize("case", range(1, 5))
@pytest.mark.parametrize("name", ["AVERAGE_POOL_2D", "MAX_POOL_2D"])
def test_pool(name, case, dtype):
    dice = Dice(dtype, case)
    height, width = WINDOWS[case][0]
    _, sizes, table = slide("Pool2D", case, (10, 9), filter_height=height, filter_width=width)
    x = dice.tensor((2, 10, 9, 19))
    check(dice, name, [x], Coded((2, *sizes, 19), dtype, x.scale, x.zero), table)
