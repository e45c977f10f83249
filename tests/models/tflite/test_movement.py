"""Operators that move elements or work on shapes, against LiteRT."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.models.tflite.builder import Model, options
from tests.models.tflite.cases import Fixed, assert_agrees, integers, named, normal, single

X = normal(2, 4, 6, 8)
PAIRS = [[0, 0], [1, 2], [3, 0], [0, 1]]


def sliced(x, begins, ends, strides, **masks):
    return "STRIDED_SLICE", [x, begins, ends, strides], options("StridedSlice", **masks)


def movers(x):
    return [
        ("RESHAPE", [x, [4, -1]]),
        ("RESHAPE", [x], options("Reshape", new_shape=[-1, 3])),
        ("SQUEEZE", [x[:1, :, :1]], options("Squeeze")),
        ("SQUEEZE", [x[:1, :, :1]], options("Squeeze", squeeze_dims=[-2])),
        ("EXPAND_DIMS", [x, -2]),
        ("TRANSPOSE", [x, [2, 0, 3, 1]]),
        ("REVERSE_V2", [x, [1, 2]]),
        ("UNPACK", [x], options("Unpack", num=4, axis=-3), [x.dtype] * 4),
        ("SPLIT", [2, x], options("Split", num_splits=3), [x.dtype] * 3),
        ("SPLIT_V", [x, [1, -1, 2], -1], options("SplitV", num_splits=3), [x.dtype] * 3),
        ("PAD", [x, PAIRS]),
        ("MIRROR_PAD", [x, PAIRS], options("MirrorPad", mode=0)),
        ("MIRROR_PAD", [x, PAIRS], options("MirrorPad", mode=1)),
        ("TILE", [x, [1, 2, 1, 3]]),
        ("BROADCAST_TO", [x[:, :1], [3, 2, 5, 6, 8]]),
        ("SPACE_TO_DEPTH", [x], options("SpaceToDepth", block_size=2)),
        ("DEPTH_TO_SPACE", [x], options("DepthToSpace", block_size=2)),
        ("SPACE_TO_BATCH_ND", [x, [2, 3], [[1, 1], [3, 0]]]),
        ("SPACE_TO_BATCH_ND", [x[0], [4], [[0, 2]]]),
        ("BATCH_TO_SPACE_ND", [x.reshape(12, 2, 4, 4), [2, 3], [[1, 0], [2, 3]]]),
        ("BATCH_TO_SPACE_ND", [x[0], [2], [[1, 2]]]),
        ("RESIZE_NEAREST_NEIGHBOR", [x, [8, 12]], options("ResizeNearestNeighbor")),
        ("SLICE", [x, [1, 0, 2, 3], [1, -1, 3, -1]]),
        ("GATHER", [x, [[3, 0], [1, 1]]], options("Gather", axis=-2)),
        ("GATHER_ND", [x, [[1, 3], [0, 2], [1, 0]]]),
        sliced(x, [0, 3, -5, 1], [2, 0, 99, -1], [1, -1, 2, 3]),
    ]


OTHERS = [
    sliced(X, [1, 1, 2], [0, 3, 1], [1, -1, 1], begin_mask=2, end_mask=6, shrink_axis_mask=1),
    sliced(
        X, [0, 0, -1], [0, 0, 0], [1, 1, 1], new_axis_mask=1, ellipsis_mask=2, shrink_axis_mask=4
    ),
    sliced(X, [1, 1, 0, 3], [1, 2, 6, 4], [1, 1, 1, 1], offset=True),
    sliced(X, np.int32([1, 2]), np.int32([2, 4]), [1, 1]),
    ("CONCATENATION", [X, normal(2, 4, 1, 8)], options("Concatenation", axis=-2)),
    ("PACK", [X, -X], options("Pack", values_count=2, axis=1)),
    ("PADV2", [X, PAIRS, 2.5]),
    ("REVERSE_SEQUENCE", [X, [3, 0, 6, 1]], options("ReverseSequence", seq_dim=2, batch_dim=1)),
    ("GATHER", [X, integers(0, 6, 2, 3)], options("Gather", axis=2, batch_dims=1)),
    ("EMBEDDING_LOOKUP", [np.int32([1, 0, 1]), Fixed(X)], None, ["float32"]),
    ("DYNAMIC_UPDATE_SLICE", [X, normal(1, 2, 6, 3), np.int32([1, 3, 0, -1])]),
    ("SCATTER_ND", [np.int32([[1], [3], [1]]), normal(3, 2), [5, 2]], None, ["float32"]),
    ("ONE_HOT", [integers(-1, 5, 2, 3), 4, 2.0, -1.0], options("OneHot", axis=1), ["float32"]),
    ("ONE_HOT", [integers(0, 4, 3), 4, 1, 0], options("OneHot", axis=-1)),
    ("WHERE", [X > 1], None, ["int64"]),
    ("RANGE", [np.array(9, np.int32), 2, -3]),
    ("RANGE", [np.array(0.5, np.float32), 2.0, 0.25]),
    ("FILL", [[2, 3], normal()]),
    ("ZEROS_LIKE", [X]),
    ("SHAPE", [X], options("Shape", out_type=2), ["int32"]),
    ("RANK", [X], None, ["int32"]),
    ("BROADCAST_ARGS", [np.int32([3, 1, 2]), np.int32([4, 1])]),
    ("BITCAST", [X], None, ["int32"]),
]


@pytest.mark.parametrize(**named(movers(X) + OTHERS))
def test_an_operator_agrees_with_litert(case):
    assert_agrees(*single(*case))


@pytest.mark.parametrize(**named(movers(integers(-128, 128, *X.shape, dtype=np.int8))))
def test_quantized_elements_move_untouched_and_pad_with_the_zero_point(case):
    assert_agrees(*single(*case, scale=0.1, zero=-7))


@pytest.mark.parametrize(("dtype", "zero"), [(np.uint8, 130), (np.int16, 0)])
@pytest.mark.parametrize("name", ["PAD", "TRANSPOSE", "GATHER", "STRIDED_SLICE"])
def test_other_quantized_types_move_alike(name, dtype, zero):
    x = integers(np.iinfo(dtype).min, np.iinfo(dtype).max, *X.shape, dtype=dtype)
    case = next(case for case in movers(x) if case[0] == name)
    assert_agrees(*single(*case, scale=0.1, zero=zero))


@pytest.mark.parametrize("kind", ["rows", "blocks"])
def test_a_sparse_constant_is_expanded(kind):
    def level(size, segments=None, indices=None):
        table = schema.DimensionMetadataT(denseSize=size)
        if segments:
            table.format = schema.DimensionType.SPARSE_CSR
            table.arraySegmentsType = schema.SparseIndexVector.Int32Vector
            table.arraySegments = schema.Int32VectorT(segments)
            table.arrayIndicesType = schema.SparseIndexVector.Uint8Vector
            table.arrayIndices = schema.Uint8VectorT(indices)
        return table

    if kind == "rows":
        count, layout = 3, ([0, 1], None, [level(4), level(6, [0, 2, 2, 2, 3], [1, 5, 0])])
    else:
        levels = [level(2), level(2, [0, 1, 3], [1, 0, 1]), level(2), level(3)]
        count, layout = 18, ([0, 1, 2, 3], [0, 1], levels)
    model = Model()
    x, dense, y = model.input((4, 6)), model.tensor((4, 6)), model.tensor((4, 6))
    stored = model.constant(normal(count))
    model[stored].shape, model[stored].sparsity = [4, 6], schema.SparsityParametersT(*layout)
    model.operator("DENSIFY", [stored], [dense])
    model.operator("ADD", [x, dense], [y])
    model.output(y)
    assert_agrees(model, [normal(4, 6)])
