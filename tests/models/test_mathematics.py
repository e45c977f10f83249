"""Einsum on random equations against NumPy, and the mel filters against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.models import libingot, reference


def save_node(folder, kind, feeds, free_sizes=False, **attributes):
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(x.dtype),
            [None] * x.ndim if free_sizes else x.shape,
        )
        for name, x in feeds.items()
    ]
    node = helper.make_node(kind, list(feeds), ["y"], **attributes)
    graph = helper.make_graph([node], kind, inputs, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def run(source, feeds):
    return libingot.Session(libingot.convert(source, source.with_suffix(".ingot"))).run(feeds)


def random_einsum(random):
    sizes = {letter: random.integers(2, 4) for letter in "abcdE"}
    terms, feeds = [], {}
    for number in range(random.integers(1, 5)):
        own = {letter: 1 if random.random() < 0.15 else size for letter, size in sizes.items()}
        letters = [str(letter) for letter in random.choice(list(sizes), random.integers(0, 5))]
        shape = [own[letter] for letter in letters]
        if random.random() < 0.3:
            place = random.integers(0, len(letters) + 1)
            letters.insert(place, "...")
            shape[place:place] = [2, 3][random.integers(0, 3) :]
        terms.append("".join(letters))
        feeds[f"x{number}"] = np.asarray(random.integers(-3, 4, shape), np.float32)
    equation = ",".join(terms)
    if random.random() < 0.7:
        kept = [letter for letter in sizes if letter in equation and random.random() < 0.5]
        equation += "->" + "".join(random.permutation([*kept, "..."]))
    return equation, feeds


@pytest.mark.parametrize("free_sizes", [False, True])
def test_random_equations_match_numpy(scratch, free_sizes):
    for seed in range(200):
        equation, feeds = random_einsum(np.random.default_rng(seed))
        source = save_node(scratch, "Einsum", feeds, free_sizes, equation=equation)
        expected = np.einsum(equation, *feeds.values())
        np.testing.assert_array_equal(run(source, feeds)[0], expected, equation, strict=True)


@pytest.mark.parametrize(
    "setting", [(80, 400, 16000, 0, 8000), (128, 2048, 44100, 20, 20000), (40, 63, 8000, 0, 3800)]
)
def test_mel_filters_match_onnx_runtime(scratch, setting):
    feeds = {
        f"x{number}": np.array(value, np.int64 if number < 3 else np.float32)
        for number, value in enumerate(setting)
    }
    source = save_node(scratch, "MelWeightMatrix", feeds)
    expected = reference.reference_session(source).run(None, feeds)
    assert reference.relative_error(run(source, feeds), expected) < 1e-6
