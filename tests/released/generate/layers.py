"""Float layers, with each layout of their weights and each fusion."""

import numpy as np
import torch

from tests.released.generate.fixture import Fixture, fixture
from tests.released.generate.onnx_graph import Graph, saved

WINDOW = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
VOLUME = {"strides": [1, 2, 2], "dilations": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}


@fixture
def products(f: Fixture) -> None:
    g = Graph(f)
    x = g.floats(3, 9)
    g.output("MatMul", g.floats(2, 1, 3, 4), g.floats(3, 4, 2))
    g.output("Gemm", x, g.floats(4, 9), transB=1)
    g.output("MatMul", *(g.input(f.floats(3, 3).astype(np.float64)) for _ in range(2)))
    g.output("Gemm", x, f.floats(9, 2), f.floats(2))

    def dense() -> str:
        return g.node("Gemm", x, f.floats(9, 19) / 4, f.floats(19))

    g.output("Clip", g.node("Add", dense(), g.floats(3, 19)), -1.0, 2.0)
    for kind in "Exp", "Erf", "Tanh", "Sigmoid", "Gelu", "HardSwish":
        g.output(kind, dense())
    g.output("Gelu", dense(), approximate="tanh")
    g.output("Mul", y := dense(), g.node("Sigmoid", y))
    g.finish()
    f.add_planned_twin()


@fixture
def convolutions(f: Fixture) -> None:
    g = Graph(f)
    x = g.floats(1, 4, 6, 5)
    g.output("Conv", x, f.floats(19, 4, 3, 2), f.floats(19), **WINDOW)
    g.output("Conv", x, g.floats(2, 4, 2, 2))
    g.output("Conv", x, f.floats(32, 2, 5, 4), group=2)
    branches = [g.node("Conv", x, f.floats(4, 4, 1, 1), f.floats(4)) for _ in range(2)]
    g.output("Clip", g.node("Add", *branches), -3.0, 4.0)
    for padding in "SAME_UPPER", "SAME_LOWER":
        g.output("Conv", x, f.floats(3, 4, 3, 2), auto_pad=padding, strides=[2, 2])
    filtered = g.node("Conv", x, f.floats(4, 1, 3, 2), f.floats(4), group=4, **WINDOW)
    g.output("Clip", filtered, -1.0, 2.0)
    g.output("Conv", x, f.floats(8, 1, 3, 3), group=4)
    g.output("Conv", g.floats(2, 3, 7), f.floats(2, 3, 3))
    volume = g.floats(1, 2, 4, 4, 5)
    g.output("Conv", volume, f.floats(3, 2, 2, 2, 2), **VOLUME)
    g.output("ConvTranspose", g.floats(1, 2, 3, 3), f.floats(2, 3, 3, 2), f.floats(3), **WINDOW)
    g.output("ConvTranspose", g.floats(1, 1, 2, 2, 2), f.floats(1, 1, 2, 2, 2), **VOLUME)
    g.finish()
    f.add_planned_twin()


@fixture
def pools(f: Fixture) -> None:
    g = Graph(f)
    x, volume = g.floats(1, 2, 6, 7), g.floats(1, 1, 4, 4, 5)
    for kind in "MaxPool", "AveragePool", "LpPool":
        g.output(kind, x, kernel_shape=[3, 2], **WINDOW)
        g.output(kind, volume, kernel_shape=[2, 2, 2], **VOLUME)
        g.output(kind, x, kernel_shape=[3, 2], strides=[2, 2], ceil_mode=1)
        g.output(kind, x, kernel_shape=[3, 2], strides=[2, 2], auto_pad="SAME_LOWER")
    g.output("AveragePool", x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)
    g.output("MaxPool", x, kernel_shape=[3, 2], storage_order=1, outputs=2, **WINDOW)
    halves = {"kernel_shape": [2, 2], "strides": [2, 2]}
    g.output("MaxUnpool", *g.node("MaxPool", g.floats(1, 2, 4, 4), outputs=2, **halves), **halves)
    g.finish()
    f.add_planned_twin()


def _winograd(f: Fixture, padding: int) -> None:
    """The converter at most doubles a file, so a table of `padding` floats sets the tile."""
    g = Graph(f)
    x = g.node("MaxPool", g.input(f.floats(1, 16, 5, 6), [1, 16, "H", "W"]), kernel_shape=[1, 2])
    y = g.node("Conv", x, f.floats(16, 16, 3, 3), f.floats(16), pads=[1, 1, 1, 1])
    g.output("Clip", g.node("Add", y, x), -20.0, 30.0)
    g.output("Gather", np.arange(padding, dtype=np.float32), g.input(np.array([5])))
    g.finish()


@fixture
def winograd_small(f: Fixture) -> None:
    _winograd(f, 2000)


@fixture
def winograd_large(f: Fixture) -> None:
    _winograd(f, 5000)


@fixture
def bottlenecks(f: Fixture) -> None:
    g = Graph(f)
    x = g.node("MaxPool", g.input(f.floats(1, 8, 5, 5), [1, 8, "H", "W"]), kernel_shape=[1, 2])

    def conv(x: str, *shape: int, **window: object) -> str:
        y = g.node("Conv", x, f.floats(*shape) / 3, f.floats(shape[0]), **window)
        return g.node("Clip", y, -1.0, 3.0)

    filtered = conv(conv(x, 20, 8, 1, 1), 20, 1, 3, 3, group=20, pads=[1, 1, 1, 1])
    projected = g.node("Conv", filtered, f.floats(8, 20, 1, 1), f.floats(8))
    g.output("Clip", g.node("Add", projected, x), -9.0, 9.0)
    halved = {"strides": [2, 2], "auto_pad": "SAME_UPPER"}
    g.output("Identity", conv(conv(x, 16, 8, 1, 1), 16, 1, 5, 5, group=16, **halved))
    g.output("Identity", conv(conv(x, 8, 1, 3, 3, group=8), 16, 8, 1, 1))
    g.finish()


def _rounded_layers(f: Fixture, weights: str) -> None:
    """The weights are such that rounding them changes nothing."""

    def exact(*shape: int) -> np.ndarray:
        codes = f.integers(-127, 128, *shape)
        codes.reshape(shape[0], -1)[:, 0] = 127
        steps = 2.0 ** f.integers(-8, -5, shape[0], *[1] * (len(shape) - 1))
        return (codes * steps).astype(np.float32)

    g = Graph(f)
    g.output("Gemm", g.floats(2, 70), exact(35, 70), f.floats(35), transB=1)
    g.output("Conv", g.floats(1, 14, 4, 4), exact(19, 14, 3, 3), f.floats(19))
    g.output("Gather", exact(130, 18), g.input(np.array([3, 129, 0])))
    g.finish("--weights", weights)


@fixture
def weights_f16(f: Fixture) -> None:
    _rounded_layers(f, "f16")


@fixture
def weights_int8(f: Fixture) -> None:
    _rounded_layers(f, "int8")
    f.add_planned_twin()


@fixture
def attention(f: Fixture) -> None:
    g = Graph(f)
    q, k, v = g.floats(1, 4, 3, 5), g.floats(1, 2, 4, 5), g.floats(1, 2, 4, 3)
    g.output("Attention", q, k, v, scale=0.3)
    g.output("Attention", q, k, v, g.floats(3, 4))
    g.output("Attention", q, k, v, is_causal=1)

    def mix(scores: str, values: str) -> None:
        g.output("MatMul", g.node("Softmax", scores), values)

    def scores() -> str:
        return g.node("MatMul", g.floats(3, 2), g.floats(2, 4))

    values = g.floats(4, 2)
    shown, hidden = (g.input(f.floats(3, 4) > 0) for _ in range(2))
    masked = g.node("Add", g.node("Where", shown, scores(), -1.5), g.floats(4))
    mix(g.node("Where", hidden, -0.5, masked), values)
    extent = g.input(np.array([2, 3, 4]))
    mix(g.node("Add", scores(), g.node("Expand", g.floats(4), extent)), values)
    blinding = g.input(np.float32([[0], [-np.inf], [0]]))
    weights = g.node("Softmax", g.node("Add", scores(), blinding))
    g.output("MatMul", g.node("Where", g.node("IsNaN", weights), 0.0, weights), values)

    parts = g.node("Split", g.floats(1, 3, 12), axis=2, num_outputs=3, outputs=3)
    orders = [0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]
    q, k, v = (
        g.node("Transpose", g.node("Reshape", part, [0, 0, 2, 2]), perm=order)
        for part, order in zip(parts, orders, strict=True)
    )
    mix(g.node("MatMul", q, k), v)
    g.finish()


@fixture
def blind_attention(f: Fixture) -> None:
    """A query that may see no key gets zeros, where ONNX Runtime gives NaN."""
    g = Graph(f)
    mask = np.float32([[0, -np.inf], [-np.inf, -np.inf], [1, 0]])
    g.output("Attention", *(g.floats(1, 1, count, 4) for count in (3, 2, 2)), g.input(mask))
    f.convert(saved(f, g.model()), f"PyTorch {torch.__version__}")
    y = torch.nn.functional.scaled_dot_product_attention(*map(torch.tensor, g.feeds.values()))
    f.add_run(g.feeds, {g.proto.output[0].name: y.numpy()})


@fixture
def planned(f: Fixture) -> None:
    """With a stored plan, which leaves each of these operators no more scratch than it had."""
    g = Graph(f)
    x = g.input(f.floats(1, 3, 8, 8), ["N", 3, 8, 8])
    y = g.node("Relu", g.node("Conv", x, f.floats(16, 3, 3, 3), f.floats(16), **WINDOW))
    y = g.node("Conv", y, f.floats(16, 1, 3, 3) / 9, group=16, pads=[1, 1, 1, 1])
    y = g.node("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2])
    y = g.node("Resize", y, None, [1.0, 1.0, 2.0, 1.0], mode="linear")
    y = g.node("Reshape", g.node("AveragePool", y, kernel_shape=[2, 2]), [1, 16, -1])
    y = g.node("LayerNormalization", g.node("Transpose", y, perm=[0, 2, 1]), f.floats(16))
    y = g.node("Attention", y, y, y, q_num_heads=2, kv_num_heads=2)
    y = g.node("Gemm", g.node("ReduceMean", y, [1], keepdims=0), f.floats(16, 17) / 4)
    g.output("Softmax", y)
    g.output("TopK", y, [3], outputs=2)
    g.finish("--target", "cortex-m4")
