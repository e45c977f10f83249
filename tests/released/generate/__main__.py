"""Makes the models, scripts and input files of a release. docs/compatibility.md says when."""

import argparse
import shutil
import tempfile
from pathlib import Path

from tests.models import libingot
from tests.released.generate import (  # noqa: F401 (each registers its fixtures)
    control,
    coreml,
    embedders,
    layers,
    operators,
    quantized,
    samples,
    tflite,
    tokenizer_kinds,
)
from tests.released.generate.fixture import MAKERS, Fixture

GENERATED_FOLDERS = ["models", "files", "emitted"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.released.generate", description=__doc__)
    parser.add_argument("release", type=Path, help="its folder, such as tests/released/v2")
    parser.add_argument("--overwrite", action="store_true", help="for one that is not yet released")
    arguments = parser.parse_args()
    folders = [arguments.release / name for name in GENERATED_FOLDERS]
    if any(folder.exists() for folder in folders) and not arguments.overwrite:
        parser.error(f"{arguments.release} has fixtures; --overwrite replaces them")

    # All is made elsewhere first, so that a failure leaves the old fixtures as they were.
    with tempfile.TemporaryDirectory(dir=libingot.BUILD) as temporary:
        made = Path(temporary)
        for name in GENERATED_FOLDERS:
            (made / name).mkdir()
        for maker in MAKERS:
            print(maker.__name__)
            fixture = Fixture(maker.__name__, made, Path(tempfile.mkdtemp(dir=made)))
            maker(fixture)
            fixture.save()
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(made / folder.name, folder)


main()
