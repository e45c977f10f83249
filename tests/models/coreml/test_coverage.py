"""The importer's tables, beside coremltools' definitions and beside what the tests checked."""

from pathlib import Path

import pytest
from coremltools.converters.mil.mil.ops.registry import SSAOpRegistry

from tests.models.coreml.harness import CHECKED, ct
from tools.package.operator_table import core_ml_kinds

# `const` needs no row, and the other never reaches a file.
NOT_IN_TABLES = {"const", "_const_symbolic"}


def assert_accounted_for(defined, prefix):
    supported = defined & set(core_ml_kinds(prefix))
    print(f"{len(supported)} of {len(defined)} are supported")
    assert defined - supported == set(core_ml_kinds(prefix, supported=False))
    assert len(supported) >= 0.9 * len(defined)


def test_nine_in_ten_layer_kinds_are_supported_and_the_rest_are_listed():
    kinds = ct.proto.NeuralNetwork_pb2.NeuralNetworkLayer.DESCRIPTOR.oneofs_by_name["layer"]
    assert_accounted_for({field.name for field in kinds.fields}, "layer")


def test_nine_in_ten_operations_of_ios_18_are_supported_and_the_rest_are_listed():
    defined = {name for name, each in SSAOpRegistry.core_ops.items() if ct.target.iOS18 in each}
    assert_accounted_for(defined - NOT_IN_TABLES, "mil")


def test_every_supported_kind_had_its_results_checked(request):
    ran = {item.path for item in request.session.items}
    if request.config.option.keyword or not set(Path(__file__).parent.glob("test_*.py")) <= ran:
        pytest.skip("only some of the Core ML tests ran")
    rows = {f"layer {name}" for name in core_ml_kinds("layer")}
    rows |= {f"operation {name}" for name in core_ml_kinds("mil")}
    assert not rows - CHECKED
