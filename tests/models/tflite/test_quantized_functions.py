"""Functions of one quantized tensor, on every value that it can have."""

import numpy as np
import pytest

from tests.models.tflite.builder import options
from tests.models.tflite.coded import Coded, Dice, check, every_value, results
from tests.models.tflite.runners import LiteRT

seeds = pytest.mark.parametrize("seed", range(6))
both_widths = pytest.mark.parametrize("dtype", ["int8", "int16"])


def check_everywhere(dice, name, x, y, table=None, values=None):
    values = every_value(x.dtype) if values is None else values
    x.shape = y.shape = values.shape
    check(dice, name, [x], y, table, feeds=[values])


@seeds
@both_widths
@pytest.mark.parametrize("name", ["RELU", "ABS"])
def test_function_that_rescales(name, dtype, seed):
    dice = Dice(dtype, seed)
    check_everywhere(dice, name, dice.tensor(()), dice.tensor(()))


@seeds
@both_widths
def test_relu6(dtype, seed):
    dice = Dice(dtype, seed)
    x = dice.tensor((), 10)
    check_everywhere(dice, "RELU6", x, x)


@seeds
@both_widths
def test_leaky_relu(dtype, seed):
    dice = Dice(dtype, seed)
    table = options("LeakyRelu", alpha=[0.2, 0.1, 0.01, 0.3, -0.5, 1.5][seed])
    check_everywhere(dice, "LEAKY_RELU", dice.tensor(()), dice.tensor(()), table)


@seeds
@pytest.mark.parametrize("name", ["ELU", "HARD_SWISH"])
def test_curve(name, seed):
    dice = Dice("int8", seed)
    reach = [1, 2, 4, 8, 30, 200][seed]
    check_everywhere(dice, name, dice.tensor((), reach), dice.tensor((), reach))


@both_widths
@pytest.mark.parametrize("reach", [0.3, 1, 3, 7, 15, 60, "8", "16"])
@pytest.mark.parametrize("name", ["LOGISTIC", "TANH"])
def test_sigmoid(name, reach, dtype):
    """A reach in quotes is exact, which makes the scale a power of two."""
    dice = Dice(dtype, int(float(reach)))
    x = dice.tensor((), float(reach))
    if isinstance(reach, str):
        x.scale = float(reach) / -np.iinfo(dtype).min
    scale, zero = (1 / 256, -128) if name == "LOGISTIC" else (1 / 128, 0)
    y = Coded((), dtype, scale, zero) if dtype == "int8" else Coded((), dtype, 1 / 32768)
    check_everywhere(dice, name, x, y)


@seeds
@both_widths
def test_inverse_root(dtype, seed):
    dice = Dice(dtype, seed)
    x, values = dice.tensor(()), every_value(dtype)
    check_everywhere(dice, "RSQRT", x, dice.tensor((), 3), values=values[values >= x.zero])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "types",
    ["int8 int8", "int8 uint8", "uint8 int8", "int8 int16", "int16 int8", "int16 int16"],
)
def test_requantize(types, seed):
    source, target = types.split()
    dice = Dice("int8", seed)
    check_everywhere(dice, "QUANTIZE", dice.tensor((), 4, source), dice.tensor((), 4, target))


@both_widths
def test_requantize_to_and_from_int32(dtype):
    dice = Dice(dtype, 0)
    wide = Coded((), "int32", 1e-5)
    check_everywhere(dice, "QUANTIZE", dice.tensor(()), wide)
    values = np.arange(-600_000, 600_000, 97, np.int32)
    check_everywhere(dice, "QUANTIZE", wide, dice.tensor(()), values=values)


@pytest.mark.parametrize("seed", range(2))
@both_widths
def test_quantize_rounds_ties_away_from_zero(dtype, seed):
    dice = Dice(dtype, seed)
    y = dice.tensor(())
    halves = np.arange(3 * np.iinfo(dtype).min, 3 * np.iinfo(dtype).max, dtype=np.float32) / 2
    values = halves * np.float32(y.scale)
    check_everywhere(dice, "QUANTIZE", Coded((), "float32"), y, values=values)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_dequantize(dtype):
    dice = Dice(dtype, 0)
    check_everywhere(dice, "DEQUANTIZE", dice.tensor(()), Coded((), "float32"))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("GELU", "int8"),
        ("EXP", "int8"),
        ("RELU6", "int8"),
        ("RELU_N1_TO_1", "int8"),
        ("RELU_0_TO_1", "int8"),
        ("TANH", "int8"),
        ("RELU", "uint8"),
        ("HARD_SWISH", "uint8"),
    ],
)
def test_function_that_micro_lacks_is_within_a_step_of_litert(name, dtype):
    """Micro's RELU6 and TANH take no notice of the output's scale."""
    dice = Dice(dtype, 0)
    x, y = dice.tensor((256,), 7), dice.tensor((256,), 5)
    table = options("Gelu") if name == "GELU" else None
    actual, expected = results(
        dice, name, [x], y, table, reference=LiteRT, feeds=[every_value(dtype)]
    )
    assert np.abs(actual.astype(int) - expected).max() <= 1
