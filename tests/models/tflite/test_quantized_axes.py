"""Operators that work along the axes of a quantized tensor."""

import numpy as np
import pytest

from tests.models.tflite.builder import options, type_code
from tests.models.tflite.coded import Coded, Dice, check, integers
from tests.models.tflite.runners import LiteRT, Micro

all_types = pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
both_widths = pytest.mark.parametrize("dtype", ["int8", "int16"])
seeds = pytest.mark.parametrize("seed", range(4))

SHAPE = (3, 7, 6, 20)
AXES = [((1, 2), True), ((2, 1), False), ((-1,), False), ((0, 2, 2), True)]


def reduced(axes, keep):
    return np.zeros(SHAPE).sum(tuple(set(axes)), keepdims=keep).shape


@all_types
@pytest.mark.parametrize("case", range(len(AXES)))
@pytest.mark.parametrize(("name", "reach"), [("MEAN", 2), ("SUM", 50)])
def test_mean_and_sum(name, reach, case, dtype):
    dice = Dice(dtype, case)
    axes, keep = AXES[case]
    inputs, y = [dice.tensor(SHAPE), integers(axes)], dice.tensor(reduced(axes, keep), reach)
    check(dice, name, inputs, y, options("Reducer", keep_dims=keep))


@both_widths
@pytest.mark.parametrize("name", ["MEAN", "REDUCE_MAX", "REDUCE_MIN"])
def test_reduction_that_keeps_its_scale(name, dtype):
    dice = Dice(dtype, 0)
    x = dice.tensor(SHAPE)
    y = Coded(reduced([2], False), dtype, x.scale, x.zero)
    reference = LiteRT if dtype == "int16" and name != "MEAN" else Micro
    check(dice, name, [x, integers([2])], y, options("Reducer"), reference=reference)


@pytest.mark.parametrize("kind", ["Max", "Min"])
def test_place_of_the_extreme(kind):
    dice = Dice("int8", 0)
    inputs, y = [dice.tensor((50, 300)), integers([1])], Coded((50,), "int32")
    table = options(f"Arg{kind}", output_type=type_code("int32"))
    check(dice, f"ARG_{kind.upper()}", inputs, y, table)


@seeds
def test_running_sum(seed):
    dice = Dice("int8", seed)
    table = options("Cumsum", exclusive=bool(seed & 1), reverse=bool(seed & 2))
    check(dice, "CUMSUM", [dice.tensor(SHAPE), integers(seed - 1)], dice.tensor(SHAPE, 20), table)


@seeds
@pytest.mark.parametrize("types", ["int8 int8", "int8 int16", "int16 int16", "uint8 uint8"])
def test_softmax(types, seed):
    source, target = types.split()
    dice = Dice(source, seed)
    x = dice.tensor((4, 50, [2, 10, 33, 100][seed]), [1, 5, 12, 40][seed])
    steps = 2 ** np.iinfo(target).bits
    coding = (1 / 32768, 0) if source == "int16" else (1 / steps, np.iinfo(target).min)
    table = options("Softmax", beta=[1.0, 0.7, 1.0, 2.0][seed])
    check(dice, "SOFTMAX", [x], Coded(x.shape, target, *coding), table)


@seeds
def test_log_softmax(seed):
    dice = Dice("int8", seed)
    x = dice.tensor((4, 100, [2, 10, 33, 100][seed]), [1, 5, 12, 40][seed])
    check(dice, "LOG_SOFTMAX", [x], Coded(x.shape, "int8", 1 / 16, 127))


@pytest.mark.parametrize("depth", [2, 3, 64, 500])
def test_l2_normalization(depth):
    dice = Dice("int8", depth)
    x = dice.tensor((20_000 // depth, depth))
    values = dice.values(x)
    values[:3] = x.zero
    values[1:3, 0] += np.int8([1, -2])
    y = Coded(x.shape, "int8", 1 / 128)
    check(dice, "L2_NORMALIZATION", [x], y, options("L2Norm"), feeds=[values])


@both_widths
@pytest.mark.parametrize("sizes", [(14, 12), (3, 17), (1, 4)])
@pytest.mark.parametrize("mode", ["plain", "align_corners", "half_pixel_centers"])
@pytest.mark.parametrize("kind", ["Bilinear", "NearestNeighbor"])
def test_resize(kind, mode, sizes, dtype):
    dice = Dice(dtype, 0)
    name = "RESIZE_BILINEAR" if kind == "Bilinear" else "RESIZE_NEAREST_NEIGHBOR"
    x = dice.tensor(SHAPE)
    y = Coded((3, *sizes, 20), dtype, x.scale, x.zero)
    table = options(f"Resize{kind}", **({} if mode == "plain" else {mode: True}))
    reference = LiteRT if (kind, dtype) == ("Bilinear", "int16") else Micro
    check(dice, name, [x, integers(sizes)], y, table, reference=reference)
