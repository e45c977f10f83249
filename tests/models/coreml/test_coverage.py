"""The importer's tables, beside coremltools' definitions and beside what the tests checked."""

from pathlib import Path

import pytest
from coremltools.converters.mil.mil.ops.registry import SSAOpRegistry

from tests.models.coreml.harness import CHECKED, ct
from tools.package.operator_table import core_ml_kinds

# `const` needs no row, and the other never reaches a file.
NOT_IN_TABLES = {"const", "_const_symbolic"}


def test_every_layer_kind_is_supported():
    kinds = ct.proto.NeuralNetwork_pb2.NeuralNetworkLayer.DESCRIPTOR.oneofs_by_name["layer"]
    assert {field.name for field in kinds.fields} == set(core_ml_kinds("network"))


def test_every_operation_of_ios_18_is_supported():
    defined = {name for name, each in SSAOpRegistry.core_ops.items() if ct.target.iOS18 in each}
    assert not defined - NOT_IN_TABLES - set(core_ml_kinds("program"))


def test_every_supported_kind_had_its_results_checked(request):
    ran = {item.path for item in request.session.items}
    if request.config.option.keyword or not set(Path(__file__).parent.glob("test_*.py")) <= ran:
        pytest.skip("only some of the Core ML tests ran")
    rows = {f"layer {name}" for name in core_ml_kinds("network")}
    rows |= {f"operation {name}" for name in core_ml_kinds("program")}
    assert not rows - CHECKED
