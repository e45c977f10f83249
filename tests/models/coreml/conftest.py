import gc
import os

import pytest

os.environ["TQDM_DISABLE"] = "1"  # coremltools' progress bars


@pytest.fixture(autouse=True)
def same_noise_in_any_order():
    from tests.models.coreml import harness

    harness.noise.calls = 0
    gc.freeze()  # coremltools collects garbage after each conversion, which is slow among so much


def pytest_collection_modifyitems(items):
    """What asks which kinds were checked comes after the checks."""
    items.sort(key=lambda item: item.path.name == "test_coverage.py")
