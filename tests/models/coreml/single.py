"""Checks models of one layer or one operation. Where coremltools' builder has a name for the kind,
such as `add_KIND` or `mb.KIND`, that is the name to give."""

import inspect

import numpy as np

from tests.models.coreml.harness import check, ct, mb, network, program


def floats(*values) -> np.ndarray:
    return np.array(values, np.float32)


def integers(*values) -> np.ndarray:
    return np.array(values, np.int32)


def add_layer(builder, kind, inputs, outputs, **parameters) -> None:
    add = getattr(builder, "add_" + kind)
    ports = {"input_names": inputs, "output_names": outputs, "output_name": outputs[0]}
    if inputs:
        ports["input_name"] = inputs if len(inputs) > 1 else inputs[0]
    taken = inspect.signature(add).parameters
    add(name=outputs[0], **{key: ports[key] for key in ports if key in taken}, **parameters)


def one_layer(kind, inputs, output_count=1, exact=True, flexible=False, **parameters):
    """The spec, and its feeds. With `flexible`, the first input's sizes are not known."""
    feeds = {f"x{i}": np.asarray(x, np.float32) for i, x in enumerate(inputs)}
    outputs = [f"y{i}" for i in range(output_count)]
    builder = network(feeds, outputs, exact, flexible)
    for feature in builder.spec.description.input[1:]:
        feature.type.multiArrayType.ClearField("shapeRange")
    add_layer(builder, kind, list(feeds), outputs, **parameters)
    return builder.spec, feeds


def check_layer(kind, inputs, expected, **parameters) -> None:
    count = len(expected) if isinstance(expected, list) else 1
    check(*one_layer(kind, inputs, count, **parameters), expected)


def check_operation(kind, feeds, expected, target=ct.target.iOS18, flexible=False, **constants):
    """The feeds have the names of the operands."""

    def build(*inputs):
        return getattr(mb, kind)(**dict(zip(feeds, inputs, strict=True)), **constants)

    # coremltools names a program's inputs for its function's parameters.
    function = [
        lambda a: build(a),
        lambda a, b: build(a, b),
        lambda a, b, c: build(a, b, c),
        lambda a, b, c, d: build(a, b, c, d),
    ][len(feeds) - 1]
    inputs = dict(zip("abcd", feeds.values(), strict=False))
    check(program(function, inputs, target, flexible), inputs, expected)
