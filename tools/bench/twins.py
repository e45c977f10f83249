"""Networks imported from Core ML, beside the same ones imported from ONNX."""

from functools import partial
from pathlib import Path

from tests.models import libingot
from tests.models.reference import relative_error
from tools.bench.timing import compare, take_turn

NAMES = ("resnet18", "mobilenet_v2", "mobilenet_v3", "unet", "minilm", "vit", "lstm", "gru")
FORMS = {"network": "NeuralNetwork", "program18": "ML Program", "float16": "float16 ML Program"}


def report(folder: Path) -> None:
    from tests.models.coreml.architectures import architecture
    from tests.models.coreml.harness import save

    print(f"| Model | From ONNX, ms | {' | '.join(FORMS.values())} |")
    print("|---" * (len(FORMS) + 2) + "|")
    for name in NAMES:
        network = architecture(name)
        twin = libingot.convert(network.onnx(folder / "twin.onnx"), folder / "twin.ingot")
        theirs = partial(libingot.Session(twin).run, network.feeds)
        cells = []
        for form in FORMS:
            converted = libingot.convert(
                save(network.core_ml(form), folder), folder / "model.ingot"
            )
            ours = partial(libingot.Session(converted).run, network.feeds_for(form))
            if not relative_error(ours(), theirs()) <= 1e-2:
                raise SystemExit(f"{name} as {form}: the outputs differ")
            times = compare(ours, theirs, take_turn)
            cells.append(f"{times.ratio:.2f} ({times.ratios[0]:.2f} to {times.ratios[-1]:.2f})")
        print(f"| {name} | {times.second_ms:.1f} | {' | '.join(cells)} |", flush=True)
