"""Networks imported from Core ML, beside the same ones imported from ONNX."""

from tests.models.reference import relative_error
from tools.bench.bench import Bench, print_header, print_row
from tools.bench.runtimes import load_ingot

NAMES = ("resnet18", "mobilenet_v2", "mobilenet_v3", "unet", "minilm", "vit", "lstm", "gru")
FORMS = {"network": "NeuralNetwork", "program18": "ML Program", "float16": "float16 ML Program"}


def report(bench: Bench) -> None:
    from tests.models.coreml.architectures import architecture
    from tests.models.coreml.harness import save

    print_header("Model", "From ONNX, ms", *FORMS.values())
    for name in NAMES:
        network = architecture(name)
        twin = load_ingot(bench.convert(network.onnx(bench.folder / "twin.onnx")), network.feeds)
        works = {"onnx": twin.run}
        for form in FORMS:
            converted = bench.convert(save(network.core_ml(form), bench.folder))
            runner = load_ingot(converted, network.feeds_for(form))
            if not relative_error(runner.results(), twin.results()) <= 1e-2:
                raise SystemExit(f"{name} as {form}: the outputs differ")
            works[form] = runner.run
        times = bench.stopwatch.race(works, 4)
        print_row([name, times["onnx"], *(f"{times[form] / times['onnx']:.2f}" for form in FORMS)])
