"""Models of one operator, and their comparison with LiteRT's reference kernels."""

from dataclasses import dataclass, field

import numpy as np

from tests.models.tflite.builder import Model
from tests.models.tflite.runners import Ingot, LiteRT

TOLERANCE = 1e-5  # of the largest output
FIRST_VERSIONS = {"BROADCAST_TO": 2}

_random = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return np.asarray(_random.standard_normal(shape), np.float32)


def integers(low: int, high: int, *shape: int, dtype=np.int32) -> np.ndarray:
    return np.asarray(_random.integers(low, high, shape), dtype)


@dataclass
class Fixed:
    """An operand that is a constant. So are lists and Python's numbers; arrays are inputs."""

    values: np.ndarray
    details: dict = field(default_factory=dict)


def single(name: str, operands, options=None, types=None, **coding):
    """The model and its inputs. `coding` is for the outputs and the first input."""
    model, feeds, inputs = Model(), [], []
    for operand in operands:
        if isinstance(operand, np.ndarray):
            inputs.append(model.input(operand.shape, operand.dtype, **({} if feeds else coding)))
            feeds.append(operand)
        elif isinstance(operand, Fixed):
            inputs.append(model.constant(operand.values, **operand.details))
        else:
            inputs.append(None if operand is None else model.constant(operand))
    outputs = [model.tensor((), dtype, **coding) for dtype in types or [feeds[0].dtype]]
    model.operator(name, inputs, outputs, options, version=FIRST_VERSIONS.get(name, 1))
    model.output(*outputs)
    return model, feeds


def assert_same(actual, expected, tolerance: float = TOLERANCE) -> None:
    """Ingot's outputs go on with those of its states."""
    assert expected and len(actual) >= len(expected)
    for ours, theirs in zip(actual, expected, strict=False):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert theirs.size and np.isfinite(theirs).all()
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, 0, tolerance * np.abs(theirs).max())
        else:
            np.testing.assert_array_equal(ours, theirs)


def assert_agrees(model: Model, *runs, reference=LiteRT) -> None:
    """Each run is a list of inputs. Both runtimes keep their state from one to the next."""
    data = model.pack()
    ours, theirs = Ingot(data), reference(data)
    for feeds in runs:
        assert_same(ours(*feeds), theirs(*feeds))


def named(cases: list[tuple]) -> dict:
    """Arguments for `parametrize`, where each case starts with its operator's name."""
    return {"argnames": "case", "argvalues": cases, "ids": [case[0] for case in cases]}
