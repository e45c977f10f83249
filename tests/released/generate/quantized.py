"""ONNX's quantized operators. Only inputs are quantized, since the last bit of a computed float
differs between CPUs, and could turn a rounding."""

import numpy as np
from onnx import TensorProto

from tests.released.generate.fixture import Fixture, fixture
from tests.released.generate.layers import WINDOW
from tests.released.generate.onnx_graph import Graph


@fixture
def integer_layers(f: Fixture) -> None:
    def weights(*shape: int, most: int = 127) -> np.ndarray:
        return f.integers(-most, most + 1, *shape, dtype="int8")

    def steps(count: int) -> np.ndarray:
        return f.floats(count, low=0.5) / 256

    g = Graph(f)
    ties = g.input(np.float32([[-300, -0.75, -0.25], [0.25, 0.75, 300]]))
    g.output("QuantizeLinear", ties, 0.5, np.int8(-3))
    g.output("QuantizeLinear", ties, [0.5, 0.1, 2], np.uint8([128, 100, 3]), axis=1)
    g.output("DequantizeLinear", g.input(weights(2, 3)), steps(3), weights(3), axis=1)

    x, zero = g.input(f.integers(0, 256, 3, 21, dtype="uint8")), np.uint8(120)
    g.output("MatMulInteger", x, weights(21, 19), zero, weights(19))
    g.output("MatMulInteger", x, weights(21, 19, most=64), zero)
    g.output("MatMulInteger", x, g.input(weights(21, 2)), zero, np.int8(3))
    coding = 0.02, zero
    g.output("QLinearMatMul", x, *coding, weights(21, 19), 0.004, np.int8(0), 0.07, np.uint8(99))

    image = g.input(f.integers(0, 256, 1, 5, 5, 4, dtype="uint8"))
    g.output("ConvInteger", image, weights(19, 5, 3, 2, most=64), zero, **WINDOW)
    g.output("ConvInteger", image, weights(3, 5, 2, 2), zero, np.int8(9))
    g.output("ConvInteger", image, weights(5, 1, 3, 3), zero, group=5)
    filters = weights(17, 5, 3, 3), steps(17), np.zeros(17, np.int8)
    bias = f.integers(-9000, 9000, 17, dtype="int32")
    g.output("QLinearConv", image, *coding, *filters, 0.11, np.uint8(130), bias)

    real = g.node("DequantizeLinear", x, *coding)
    matrix = g.node("DequantizeLinear", weights(21, 19), steps(19), axis=1)
    g.output("Gemm", real, matrix, f.floats(19))
    offsets = g.node("DequantizeLinear", f.integers(-9000, 9000, 19, dtype="int32"), 0.02 / 256)
    g.output("Gemm", real, g.node("DequantizeLinear", weights(21, 19), 1 / 256), offsets)

    codes, step, origin = g.node("DynamicQuantizeLinear", g.floats(3, 21), outputs=3)
    sums = g.node("MatMulInteger", codes, weights(21, 19), origin, weights(19, most=5))
    scales = g.node("Mul", step, steps(19))
    scaled = g.node("Mul", g.node("Cast", sums, to=TensorProto.FLOAT), scales)
    summed = g.node("Add", g.node("Add", scaled, f.floats(19)), g.floats(3, 19))
    g.output("Clip", summed, -3.0, 4.0)
    sums = g.node("MatMulInteger", codes, weights(21, 16, most=64), origin)
    g.output("Mul", g.node("Cast", sums, to=TensorProto.FLOAT), g.node("Mul", step, steps(16)))
    g.finish(by_definition=True)
    f.add_planned_twin()


@fixture
def block_weights(f: Fixture) -> None:
    g = Graph(f)
    x = g.floats(2, 64)
    for bits in 2, 4, 8:
        codes = f.integers(0, 256, 5, 2, 4 * bits, dtype="uint8")
        zeros = f.integers(0, 256, 5, -(-bits // 4), dtype="uint8")
        sizes = {"K": 64, "N": 5, "bits": bits, "block_size": 32}
        g.output("MatMulNBits", x, codes, f.floats(5, 2), **sizes)
        g.output("MatMulNBits", x, codes, f.floats(5, 2), zeros, **sizes)
    g.finish()
    f.add_planned_twin()
