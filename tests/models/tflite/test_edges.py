"""Where the exact arithmetic of LiteRT's reference kernels decides the result."""

import itertools

import numpy as np
import pytest

from tests.models.tflite.builder import Model, options
from tests.models.tflite.cases import assert_agrees, normal, single
from tests.models.tflite.runners import Ingot, LiteRT

SPACINGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def assert_equal(model, *feeds):
    """Bit for bit, and also where an output is empty."""
    for ours, theirs in zip(Ingot(model.pack())(*feeds), LiteRT(model.pack())(*feeds), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_the_nearest_pixel_follows_from_a_float32_ratio():
    model, feeds = single(
        "RESIZE_NEAREST_NEIGHBOR",
        [np.arange(26, dtype=np.float32).reshape(1, 1, 26, 1), [1, 22]],
        options("ResizeNearestNeighbor"),
    )
    assert Ingot(model.pack())(*feeds)[0].ravel()[11] == 12


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_nearest_resizes_between_all_small_sizes(spacing, dtype):
    model = Model()
    x = model.input((1, 1, None, 1), dtype)
    for width in range(1, 100):
        model.output(y := model.tensor((), dtype))
        table = options("ResizeNearestNeighbor", **spacing)
        model.operator("RESIZE_NEAREST_NEIGHBOR", [x, model.constant([1, width])], [y], table)
    ours, theirs = Ingot(model.pack()), LiteRT(model.pack())
    for width in range(1, 60):
        row = np.arange(width).astype(dtype).reshape(1, 1, -1, 1)
        np.testing.assert_array_equal(np.dstack(ours(row)), np.dstack(theirs(row)))


@pytest.mark.parametrize("spacing", SPACINGS)
def test_a_wide_bilinear_resize_weighs_by_float32_positions(spacing):
    table = options("ResizeBilinear", **spacing)
    assert_agrees(*single("RESIZE_BILINEAR", [normal(1, 1, 5000, 1), [1, 7001]], table))


def test_doubles_are_interpolated_as_doubles():
    x = np.float64([1e9, 1e9 + 1, 1e300]).reshape(1, 1, 3, 1)
    model, _ = single("RESIZE_BILINEAR", [x, [1, 6]], options("ResizeBilinear"))
    expected = [1e9, 1e9 + 0.5, 1e9 + 1, 5e299, 1e300, 1e300]
    assert Ingot(model.pack())(x)[0].ravel().tolist() == expected


def assert_slices_agree(bounds, **settings):
    """Each of the bounds is a begin, an end and a stride: as constants, and then as inputs."""
    x, table = np.float32([10, 20, 30]), options("StridedSlice", **settings)
    fixed, free = Model(), Model()
    source = fixed.input(x.shape)
    for each in bounds:
        fixed.output(y := fixed.tensor(()))
        operands = [fixed.constant([number]) for number in each]
        fixed.operator("STRIDED_SLICE", [source, *operands], [y], table)
    expected = [y.tolist() for y in LiteRT(fixed.pack())(x)]
    assert [y.tolist() for y in Ingot(fixed.pack())(x)] == expected

    operands = [free.input(x.shape), *(free.input((1,), "int32") for _ in range(3))]
    free.output(free.tensor(()))
    free.operator("STRIDED_SLICE", operands, free.table.outputs, table)
    ours = Ingot(free.pack())
    assert [ours(x, *np.int32(each)[:, None])[0].tolist() for each in bounds] == expected


def test_slices_with_bounds_outside_the_axis():
    assert_slices_agree(list(itertools.product(range(-5, 6), range(-9, 6, 2), (-2, -1, 1, 2))))


def test_an_offset_counts_from_where_the_slice_begins():
    """LiteRT reads out of bounds if an offset leads outside the axis."""
    assert_slices_agree([(-2, 2, 1), (-3, 3, 2), (-5, 2, 1), (1, 1, 1), (7, -2, -1)], offset=True)
    assert_slices_agree([(2, 1, 1), (-1, 2, 1)], offset=True, begin_mask=1)


@pytest.mark.parametrize("name", ["FLOOR_DIV", "FLOOR_MOD"])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_quotients_next_to_a_whole_number(name, dtype):
    a = np.arange(-30, 31).astype(dtype)[:, None]
    b = np.array([0.1, -0.1, 0.2, 0.3, -0.7, 3] if dtype == np.float32 else [1, -2, 7], dtype)
    model, feeds = single(name, [a, b])
    assert_equal(model, *feeds)


def test_one_tenth_goes_into_one_nine_times():
    model, feeds = single("FLOOR_DIV", [np.float32([1]), np.float32([0.1])])
    assert Ingot(model.pack())(*feeds)[0] == [9]


@pytest.mark.parametrize("limit", [0.3, 0.6, 0.7, 1.2, 2.7])
@pytest.mark.parametrize("step", [0.1, 0.09])
def test_the_length_of_a_range_is_found_in_float32(limit, step):
    assert_agrees(*single("RANGE", [np.array(each, np.float32) for each in (0, limit, step)]))
