"""The kinds of port that only Core ML has: pictures, classes, defaults and any rank."""

import numpy as np

from tests.models.coreml.harness import NeuralNetworkBuilder, ct, datatypes, mb, save
from tests.released.generate.fixture import Fixture, fixture

REFERENCE = "the layers' definitions, in NumPy"


@fixture
def fruit(f: Fixture) -> None:
    weights = f.floats(3, 12)
    ports = [("picture", datatypes.Array(3, 2, 2))], [("scores", datatypes.Array(3))]
    builder = NeuralNetworkBuilder(*ports, mode="classifier", use_float_arraytype=True)
    builder.add_flatten("flatten", 0, "picture", "flat")
    builder.add_inner_product("dense", weights, None, 12, 3, False, "flat", "scores")
    builder.set_pre_processing_parameters(["picture"], is_bgr=True, image_scale=1 / 256)
    builder.set_class_labels(["fig", "plum", "Äpfel"], "fruit")
    f.convert(save(builder.spec, f.scratch), REFERENCE)
    picture = f.integers(0, 256, 2, 2, 3, dtype="uint8")
    scores = weights @ (picture[..., ::-1].transpose(2, 0, 1).ravel() / np.float32(256))
    f.add_run({"picture": picture}, {"scores": scores, "fruit": np.array(scores.argmax())})


@fixture
def any_rank(f: Fixture) -> None:
    builder = NeuralNetworkBuilder(
        [("x", datatypes.Array(3))], [("y", None)], use_float_arraytype=True
    )
    weights = f.floats(2, 3)
    builder.add_simple_rnn(
        "rnn", np.eye(2), weights, None, 2, 3, "LINEAR", ["x"], ["y"], output_all=True
    )
    f.convert(save(builder.spec, f.scratch), REFERENCE)
    x = f.floats(4, 1, 3)
    f.add_run({"x": x}, {"y": (x @ weights.T).cumsum(0)[..., None, None]})


@fixture
def defaults(f: Fixture) -> None:
    @mb.program([mb.TensorSpec((3,)), mb.TensorSpec((3,))])
    def program(x, offset):
        return mb.add(x=x, y=offset, name="y")

    offset = np.full(3, 4, np.float32)
    inputs = [ct.TensorType("x", (3,)), ct.TensorType("offset", (3,), default_value=offset)]
    model = ct.convert(
        program, inputs=inputs, compute_precision=ct.precision.FLOAT32, skip_model_load=True
    )
    source = save(model, f.scratch).rename(f.scratch / "defaults.mlpackage")
    f.convert(source, REFERENCE)
    f.keep_source(source)
    x, given = f.floats(3), f.floats(3)
    f.add_run({"x": x}, {"y": x + offset})
    f.add_run({"x": x, "offset": given}, {"y": x + given})
