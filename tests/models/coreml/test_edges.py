"""Results at the ends of a type's range, or of an axis."""

import numpy as np
import pytest

from tests.models.coreml.harness import check, ct, mb, program, run
from tests.models.coreml.single import check_layer, check_operation, floats, integers


@pytest.mark.parametrize("settings", [{}, {"epsilon": 1e-38}])
def test_the_epsilon_of_log_keeps_entropy_finite_at_zero(settings):
    feeds = {"x": floats(0, 0.5, 1)}

    def entropy(x):
        logarithm = mb.log(x=x, **settings)
        return logarithm, mb.mul(x=x, y=logarithm)

    at_zero = np.log(np.float64(np.float32(settings.get("epsilon", 1e-45))))
    expected = [floats(at_zero, np.log(0.5), 0), floats(0, np.log(0.5) / 2, 0)]
    check(program(entropy, feeds), feeds, expected)


@pytest.mark.parametrize("dtype", ["int16", "uint16", "int8", "uint8"])
def test_a_cast_to_a_narrower_integer_wraps(dtype):
    x = integers(5, -1, 40000, 70000, -40000)
    model = program(lambda x: mb.cast(x=mb.cast(x=x, dtype=dtype), dtype="int32"), {"x": x})
    check(model, {"x": x}, x.astype(dtype).astype(np.int32), 0)


@pytest.mark.parametrize(("kind", "function"), [("mul", np.multiply), ("add", np.add)])
def test_int32_arithmetic_wraps_before_the_next_operation(kind, function):
    x = integers(3, 100_003, 2_000_000_000)
    model = program(lambda x: mb.floor_div(x=getattr(mb, kind)(x=x, y=x), y=7), {"x": x})
    check(model, {"x": x}, function(x, x) // 7, 0)


def scaled(x, factor):
    return mb.mul(x=mb.cast(x=x, dtype="fp16"), y=np.float16(factor))


@pytest.mark.parametrize("factor", [np.inf, -np.inf])
def test_an_infinite_float16_factor_is_infinite(factor):
    feeds = {"x": floats(0, 0.5, -2)}
    model = program(lambda x: mb.cast(x=scaled(x, factor), dtype="fp32"), feeds)
    np.testing.assert_array_equal(run(model, feeds)[0], [np.nan, factor, -factor])


@pytest.mark.parametrize(
    "on_the_way",
    [
        lambda x: x,
        lambda x: mb.mul(x=x, y=0.125),
        lambda x: mb.real_div(x=x, y=8.0),
        lambda x: mb.sub(x=x, y=1.0),
        lambda x: mb.split(x=mb.concat(values=[x, x], axis=0), num_splits=2, axis=0)[0],
    ],
    ids=["nothing", "mul", "real_div", "sub", "split"],
)
def test_a_mask_whose_factor_overflowed_float16_still_masks(on_the_way):
    feeds = {"x": floats(0, 1, 0)}

    def attend(x):
        mask = mb.expand_dims(x=mb.mul(x=x, y=np.finfo(np.float32).min), axes=[0])
        return mb.softmax(x=on_the_way(mb.add(x=floats(1, 2, 1)[None], y=mask)))

    model = program(
        attend, feeds, compute_precision=ct.precision.FLOAT16, pass_pipeline=ct.PassPipeline.DEFAULT
    )
    check(model, feeds, floats(0.5, 0, 0.5)[None])


@pytest.mark.parametrize("flexible", [False, True])
@pytest.mark.parametrize("begin", [-3, -4])
def test_a_backward_slice_from_before_the_axis_is_empty(begin, flexible):
    x = floats(10, 20, 30)
    expected = x[begin:-9:-1]
    check_operation(
        "slice_by_index",
        {"x": x},
        expected,
        flexible=True,  # or coremltools rewrites the bounds
        begin=[begin],
        end=[-9],
        stride=[-1],
    )
    check_layer(
        "slice_static",
        [x],
        expected,
        flexible=flexible,
        begin_ids=[begin],
        end_ids=[-9],
        strides=[-1],
        begin_masks=[False],
        end_masks=[False],
    )
