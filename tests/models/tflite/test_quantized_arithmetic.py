"""Elementwise operators on several quantized tensors."""

import numpy as np
import pytest

from tests.models.tflite.builder import Activation, options
from tests.models.tflite.coded import Coded, Dice, check, every_value, results
from tests.models.tflite.runners import LiteRT

COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
ACTIVATIONS = [Activation.NONE, Activation.RELU, Activation.RELU_N1_TO_1, Activation.RELU6]

seeds = pytest.mark.parametrize("seed", range(4))
both_widths = pytest.mark.parametrize("dtype", ["int8", "int16"])


def check_pairs(dice, name, a, b, y, table=None):
    """Every pair of bytes, or as many of longer values."""
    values = every_value(a.dtype)
    if len(values) > 256:
        values = np.concatenate([values[[0, -1]], dice.random.choice(values, 254)])
    feeds = [values[:, None], values[None, :]]
    a.shape, b.shape, y.shape = feeds[0].shape, feeds[1].shape, (256, 256)
    check(dice, name, [a, b], y, table, feeds=feeds)


@seeds
@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
@pytest.mark.parametrize("name", ["Add", "Sub", "Mul"])
def test_arithmetic(name, dtype, seed):
    dice = Dice(dtype, seed)
    table = options(name, fused_activation_function=ACTIVATIONS[seed])
    check_pairs(dice, name.upper(), dice.tensor(()), dice.tensor((), 2), dice.tensor((), 7), table)


@both_widths
@pytest.mark.parametrize("shape", [(), (5,), (3, 1, 5), (2, 3, 4, 5)])
@pytest.mark.parametrize("name", ["Add", "Sub", "Mul"])
def test_arithmetic_with_a_constant(name, shape, dtype):
    dice = Dice(dtype, len(shape))
    a, y = dice.tensor((2, 3, 4, 5)), dice.tensor((2, 3, 4, 5), 8)
    check(dice, name.upper(), [dice.constant(shape), a], y, options(name))


@seeds
def test_divide(seed):
    dice = Dice("int8", seed)
    a, b, y = dice.tensor(()), dice.tensor(()), dice.tensor((), 3)
    table = options("Div", fused_activation_function=ACTIVATIONS[seed])
    values = every_value("int8")
    feeds = [values[:, None], values[None, values != b.zero]]
    a.shape, b.shape, y.shape = (256, 1), (1, 255), (256, 255)
    actual, expected = results(dice, "DIV", [a, b], y, table, feeds=feeds)
    steps = a.real(feeds[0]) / b.real(feeds[1]) / y.scale
    # For the least quotients, Micro shifts by over 31 bits, and may answer anything.
    np.testing.assert_array_equal(actual, np.where(abs(steps) < 0.499, y.zero, expected))


@seeds
@both_widths
def test_squared_difference(dtype, seed):
    dice = Dice(dtype, seed)
    check_pairs(dice, "SQUARED_DIFFERENCE", dice.tensor(()), dice.tensor(()), dice.tensor((), 30))


@seeds
@both_widths
def test_prelu(dtype, seed):
    dice = Dice(dtype, seed)
    shape = (2, 9, 9, 16)
    slopes = dice.constant((1, 1, 16), 1, "int8")
    check(dice, "PRELU", [dice.tensor(shape), slopes], dice.tensor(shape))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", COMPARISONS)
def test_comparison(name, seed):
    dice = Dice("int8", seed)
    check_pairs(dice, name, dice.tensor(()), dice.tensor((), 0.3), Coded((), "bool"))


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
@pytest.mark.parametrize("name", ["MAXIMUM", "MINIMUM"])
def test_extreme(name, dtype):
    dice = Dice(dtype, 0)
    a = dice.tensor(())
    check_pairs(dice, name, a, Coded(**vars(a)), Coded(**vars(a)))


@seeds
def test_sum_of_several(seed):
    dice = Dice("int8", seed)
    x = dice.tensor((7, 50))
    check(dice, "ADD_N", [x] * (seed + 2), dice.tensor(x.shape, 12))


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
def test_concatenation(dtype):
    dice = Dice(dtype, 0)
    x = dice.tensor((3, 5, 2))
    y = Coded((3, 10, 2), dtype, x.scale, x.zero)
    check(dice, "CONCATENATION", [x, x], y, options("Concatenation", axis=1))


@seeds
def test_concatenation_of_differing_scales(seed):
    """Of all types, the references take that for uint8 alone."""
    dice = Dice("uint8", seed)
    inputs = [dice.tensor((40, size)) for size in (9, 20, 30)]
    table = options("Concatenation", axis=-1)
    check(dice, "CONCATENATION", inputs, dice.tensor((40, 59)), table, reference=LiteRT)
