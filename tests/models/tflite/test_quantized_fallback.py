"""What has no lowering in integers is computed in floats, and so is within a step of the truth."""

import numpy as np
import pytest

from tests.models.tflite.builder import Activation, options
from tests.models.tflite.coded import Coded, Dice, integers, single
from tests.models.tflite.runners import Ingot


def check_near(dice, name, inputs, y, table, formula):
    values = [dice.values(x) if x.values is None else x.values for x in inputs]
    feeds = [each for x, each in zip(inputs, values, strict=True) if x.values is None]
    actual = Ingot(single(name, inputs, y, table))(*feeds)[0]
    reals = [x.real(each) for x, each in zip(inputs, values, strict=True) if x.scale is not None]
    limits = np.iinfo(y.dtype)
    expected = (formula(*reals) / y.scale + y.zero).clip(limits.min, limits.max)
    assert actual.dtype == y.dtype
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.55)


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
def test_fused_tanh(dtype):
    dice, shape = Dice(dtype, 0), (30, 9)
    inputs, y = [dice.tensor(shape, 1), dice.tensor(shape, 1)], dice.tensor(shape, 1)
    table = options("Add", fused_activation_function=Activation.TANH)
    check_near(dice, "ADD", inputs, y, table, lambda a, b: np.tanh(a + b))


def test_int16_with_a_zero_point():
    x, y = Coded((300,), "int16", 1e-4, 700), Coded((300,), "int16", 3e-4, -900)
    check_near(Dice("int16", 0), "MUL", [x, x], y, options("Mul"), np.multiply)


def test_weights_with_a_scale_for_each_input():
    dice = Dice("int8", 0)
    inputs, y = [dice.tensor((20, 7)), dice.weights((5, 7), axis=1)], dice.tensor((20, 5), 12)
    check_near(dice, "FULLY_CONNECTED", inputs, y, options("FullyConnected"), lambda x, w: x @ w.T)


def test_mean_over_a_free_axis():
    dice = Dice("int8", 0)
    x, y = dice.tensor((9, None)), dice.tensor((9,))
    ingot = Ingot(single("MEAN", [x, integers([1])], y, options("Reducer")))
    values = dice.values(dice.tensor((9, 50)))
    np.testing.assert_allclose(
        y.real(ingot(values)[0]), x.real(values).mean(1), atol=0.55 * y.scale
    )


def test_softmax_with_an_unusual_scale():
    dice, shape = Dice("int8", 0), (30, 4)
    y, table = dice.tensor(shape, 1), options("Softmax", beta=1.0)

    def softmax(x):
        return np.exp(x) / np.exp(x).sum(1, keepdims=True)

    check_near(dice, "SOFTMAX", [dice.tensor(shape)], y, table, softmax)
