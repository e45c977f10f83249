import os

import pytest

os.environ["TQDM_DISABLE"] = "1"  # coremltools' progress bars


@pytest.fixture(autouse=True)
def same_noise_in_any_order():
    from tests.models.coreml import harness

    harness.noise.calls = 0
