"""LSTM, GRU and RNN with every input and attribute, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.models import libingot
from tests.models.reference import reference_session, relative_error

STEPS, BATCH, INPUTS, HIDDEN = 5, 3, 4, 9
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CASES = [
    ("LSTM", {}),
    ("LSTM", {"clip": 0.4}),
    ("LSTM", {"input_forget": 1}),
    ("LSTM", {"activations": ["HardSigmoid", "Softsign", "Elu", "Sigmoid", "ScaledTanh", "Affine"],
              "activation_alpha": [0.3, 0.7, 1.5, 0.9], "activation_beta": [0.4, 0.6, 0.1]}),
    ("GRU", {"clip": 0.4}),
    ("GRU", {"linear_before_reset": 1}),
    ("GRU", {"activations": ["Sigmoid", "Softplus", "Sigmoid", "LeakyRelu"],
             "activation_alpha": [0.2]}),
    ("RNN", {"activations": ["Relu", "Tanh"], "clip": 0.4}),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "attributes"), CASES)
def test_bidirectional_layer_matches(kind, attributes, scratch):
    random = np.random.default_rng(0)
    rows, state = GATES[kind] * HIDDEN, (2, BATCH, HIDDEN)
    shapes = {"w": (2, rows, INPUTS), "r": (2, rows, HIDDEN), "b": (2, 2 * rows), "h": state}
    inputs, outputs = ["x", "w", "r", "b", "lengths", "h"], ["y", "last"]
    if kind == "LSTM":
        shapes |= {"c": state, "p": (2, 3 * HIDDEN)}
        inputs, outputs = [*inputs, "c", "p"], [*outputs, "cell"]
    arrays = {name: random.uniform(-1, 1, size).astype(np.float32) for name, size in shapes.items()}
    arrays["lengths"] = np.array([STEPS, 1, 3], np.int32)
    attributes = attributes | {"direction": "bidirectional", "hidden_size": HIDDEN}
    graph = helper.make_graph(
        [helper.make_node(kind, inputs, outputs, **attributes)],
        "layer",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["T", "N", INPUTS])],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    source = scratch / "model.onnx"
    opsets = [helper.make_opsetid("", 14)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), source)
    feeds = {"x": random.standard_normal((STEPS, BATCH, INPUTS), dtype=np.float32)}
    session = libingot.Session(libingot.convert(source, scratch / "m.ingot"))
    assert relative_error(session.run(feeds), reference_session(source).run(None, feeds)) <= 1e-4
