"""Activations and softmax, in both forms."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from tests.models.coreml.harness import check, ct, mb, network, noise, program

X = np.arange(-36, 36, dtype=np.float32).reshape(2, 3, 3, 4) / 4
ALPHA = np.array([0.5, -1, 2], np.float32)
BETA = np.array([1.5, 0.25, -1], np.float32)


def per_channel(vector):
    return torch.from_numpy(vector)[:, None, None]


# A layer's kind, the operation that does the same, their parameters, and the function.
ACTIVATIONS = [
    ("RELU", "relu", [], torch.relu),
    ("TANH", "tanh", [], torch.tanh),
    ("SIGMOID", "sigmoid", [], torch.sigmoid),
    ("SOFTPLUS", "softplus", [], functional.softplus),
    ("SOFTSIGN", "softsign", [], functional.softsign),
    ("LINEAR", "linear_activation", [2.0, -1.0], lambda x: 2 * x - 1),
    ("LEAKYRELU", "leaky_relu", [0.1], lambda x: functional.leaky_relu(x, 0.1)),
    ("LEAKYRELU", "leaky_relu", [-2.0], lambda x: functional.leaky_relu(x, -2)),
    ("ELU", "elu", [0.7], lambda x: functional.elu(x, 0.7)),
    ("THRESHOLDEDRELU", "thresholded_relu", [1.5], lambda x: x * (x >= 1.5)),
    ("SCALED_TANH", "scaled_tanh", [1.7, 0.6], lambda x: 1.7 * torch.tanh(0.6 * x)),
    ("SIGMOID_HARD", "sigmoid_hard", [1 / 6, 0.5], functional.hardsigmoid),
    ("PRELU", "prelu", [ALPHA], lambda x: torch.where(x < 0, per_channel(ALPHA) * x, x)),
    (
        "PARAMETRICSOFTPLUS",
        "softplus_parametric",
        [ALPHA, BETA],
        lambda x: per_channel(ALPHA) * functional.softplus(per_channel(BETA) * x),
    ),
]
GELUS = {
    "EXACT": functional.gelu,
    "TANH_APPROXIMATION": lambda x: functional.gelu(x, approximate="tanh"),
    "SIGMOID_APPROXIMATION": lambda x: x * torch.sigmoid(1.702 * x),
}


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("kind", "name", "parameters", "function"), ACTIVATIONS)
def test_activation_layers(kind, name, parameters, function, exact):
    feeds = {"x": X if exact else X[1] - 3}
    builder = network(feeds, exact=exact, flexible=exact)
    is_bare = name in ("elu", "thresholded_relu", "prelu")
    builder.add_activation("f", kind, "x", "y", parameters[0] if is_bare else parameters or None)
    check(builder.spec, feeds, function(torch.from_numpy(feeds["x"])))


def test_one_slope_serves_all_channels():
    feeds = {"x": noise(7)}
    builder = network(feeds)
    builder.add_activation("f", "PRELU", "x", "y", np.array([3.0]))
    check(builder.spec, feeds, functional.leaky_relu(torch.from_numpy(feeds["x"]), 3))


@pytest.mark.parametrize("target", [ct.target.iOS15, ct.target.iOS17])
def test_activation_operations(target):
    rows = [*ACTIVATIONS, ("", "relu6", [], functional.relu6), ("", "silu", [], functional.silu)]

    def function(x):
        return [
            getattr(mb, name)(x=x, **dict(zip(("alpha", "beta"), parameters, strict=False)))
            for _, name, parameters, _ in rows
        ]

    expected = [row[3](torch.from_numpy(X)) for row in rows]
    check(program(function, {"x": X}, target), {"x": X}, expected)


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 4, 2, 2)])
def test_prelu_finds_the_channels_at_any_rank(shape):
    feeds = {"x": noise(*shape)}
    slopes = np.full(3, 2, np.float32)  # at these ranks, coremltools wants them equal
    expected = functional.prelu(torch.from_numpy(feeds["x"]), torch.from_numpy(slopes))
    check(program(lambda x: mb.prelu(x=x, alpha=slopes), feeds), feeds, expected)


@pytest.mark.parametrize("mode", GELUS)
def test_gelu(mode):
    builder = network({"x": X})
    builder.add_gelu("f", "x", "y", mode)
    for model in (builder.spec, program(lambda x: mb.gelu(x=x, mode=mode), {"x": X})):
        check(model, {"x": X}, GELUS[mode](torch.from_numpy(X)))


@pytest.mark.parametrize(("alpha", "beta"), [(0.0, 6.0), (0.25, 2.0), (-3.0, 7.0), (0.0, -1.0)])
def test_clamped_relu(alpha, beta):
    builder = network({"x": X})
    builder.add_clamped_relu("f", "x", "y", alpha, beta)
    model = program(lambda x: mb.clamped_relu(x=x, alpha=alpha, beta=beta), {"x": X})
    for each in (builder.spec, model):
        check(each, {"x": X}, np.minimum(np.where(X >= 0, X, alpha * X), beta))


@pytest.mark.parametrize("exact", [True, False])
def test_relu6_in_four_layers(exact):
    feeds = {"x": X.reshape(6, 3, 4)}
    builder = network(feeds, ["y", "negated"], exact)
    builder.add_activation("relu", "RELU", "x", "positive")
    builder.add_activation("negate", "LINEAR", "positive", "negated", [-1, 0])
    builder.add_unary("limit", "negated", "limited", "threshold", alpha=-6)
    builder.add_activation("restore", "LINEAR", "limited", "y", [-1, 0])
    check(builder.spec, feeds, [np.clip(feeds["x"], 0, 6), -np.maximum(feeds["x"], 0)])


@pytest.mark.parametrize("shape", [(5,), (3, 2, 4)])
def test_old_softmax_works_on_the_channels(shape):
    feeds = {"x": noise(*shape)}
    builder = network(feeds, exact=False)
    builder.add_softmax("f", "x", "y")
    expected = torch.from_numpy(feeds["x"]).softmax(0)
    check(builder.spec, feeds, expected.reshape((*shape, 1, 1)[:3]))


@pytest.mark.parametrize("axis", [0, 2, -1])
def test_softmax_on_any_axis(axis):
    feeds = {"x": 100 * noise(1, 2, 3, 4, 2)}
    builder = network(feeds)
    builder.add_softmax_nd("f", "x", "y", axis)
    for model in (builder.spec, program(lambda x: mb.softmax(x=x, axis=axis), feeds)):
        check(model, feeds, torch.from_numpy(feeds["x"]).softmax(axis))
