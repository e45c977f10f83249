"""What a configuration leaves out changes what the optimizer sees, and so what it warns of."""

import pytest

from tests.firmware import cortex_m


@pytest.mark.parametrize("name", ["tiny_kws_int8", "mnist_lstm_float"])
def test_a_configured_build_for_this_machine_has_no_warnings(name, corpus, scratch):
    cortex_m.emit(corpus / "tflite" / f"{name}.tflite", scratch / "model", "host")
    command = [
        "gcc",
        "-O2",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-I.",
        "-c",
        cortex_m.BUNDLE / "ingot.c",
    ]
    assert cortex_m.output_of([*command, '-DINGOT_CONFIG_FILE="model_config.h"'], scratch) == ""
