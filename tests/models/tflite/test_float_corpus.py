"""The published float, float16 and hybrid models."""

import numpy as np
import onnxruntime
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

from tests.models.tflite.builder import Model
from tests.models.tflite.cases import assert_same, normal
from tests.models.tflite.runners import Ingot, LiteRT, main_subgraph

TOLERANCE = 1e-4  # of the largest output


@pytest.fixture
def load(corpus):
    return lambda name: (corpus / "tflite" / f"{name}.tflite").read_bytes()


def random_inputs(data):
    graph = main_subgraph(data)
    return [normal(*graph.Tensors(i).ShapeAsNumpy()) for i in graph.InputsAsNumpy()]


@pytest.mark.parametrize(
    "name", ["blazeface_fp16", "dtln_1", "mnist_lstm_float", "tiny_resnet8_float"]
)
def test_a_float_model_matches_litert_run_after_run(name, load):
    ours, theirs = Ingot(load(name)), LiteRT(load(name))
    for _ in range(3):
        feeds = random_inputs(load(name))
        assert_same(ours(*feeds), theirs(*feeds), TOLERANCE)


def test_a_free_batch_takes_any_size(load):
    images = normal(3, 32, 32, 3)
    data = load("tiny_resnet8_float")
    assert_same(Ingot(data)(images), LiteRT(data)(images), TOLERANCE)
    assert_same(Ingot(data, "--dim", "batch=3")(images), LiteRT(data)(images), TOLERANCE)


def with_real_weights(data):
    model = Model()
    model.file = schema.ModelT.InitFromPackedBuf(data, 0)
    for tensor in model.file.subgraphs[0].tensors:
        if tensor.type == schema.TensorType.INT8:
            (scale,) = tensor.quantization.scale
            buffer = model.file.buffers[tensor.buffer]
            buffer.data = (buffer.data.view(np.int8) * scale).view(np.uint8)
            tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
    return model.pack()


def test_the_hybrid_model_is_the_float_model_of_its_weights(load):
    """LiteRT also rounds each layer's input to 8 bits, which moves a probability a little."""
    data = load("tiny_kws_float")
    ours, exact, rounded = Ingot(data), LiteRT(with_real_weights(data)), LiteRT(data)
    for _ in range(10):
        feeds = random_inputs(data)
        assert_same(ours(*feeds), exact(*feeds), TOLERANCE)
        np.testing.assert_allclose(ours(*feeds)[0], rounded(*feeds)[0], 0, 0.05)


@pytest.mark.parametrize("digit", range(10))
def test_the_lstm_reads_the_digits(digit, corpus, load):
    """Each gets a fresh session, since the state is kept."""
    picture = Image.open(corpus / "media" / "digits" / f"sample{digit}.png").convert("L")
    scores = Ingot(load("mnist_lstm_float"))(np.float32(picture)[None] / 255)[0]
    assert scores.argmax() == digit


def test_dtln_streams_like_its_onnx_twin(corpus, load):
    twin = onnxruntime.InferenceSession(corpus / "onnx" / "dtln_1.onnx")
    names = [port.name for port in twin.get_inputs()]
    ours = Ingot(load("dtln_1"))
    our_state = their_state = np.zeros((1, 2, 128, 2), np.float32)
    for _ in range(5):
        spectrum = np.abs(normal(1, 1, 257))
        mask, our_state = ours(spectrum, our_state)
        expected = twin.run(None, dict(zip(names, [spectrum, their_state], strict=True)))
        their_state = expected[1]
        assert_same([mask, our_state], expected, TOLERANCE)
