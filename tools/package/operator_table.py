"""Prints docs/operators.md, or refreshes the lists in a format's page, from the sources' tables."""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

LOWERING = re.compile(r'^\s+\{"([\w.]+)",\s+\w*lower\w*,', re.MULTILINE)
OPERATOR = re.compile(r"X\(\s*(\d+), OP_\w+,\s+(\w+),\s+(\w+),\s+(\w+),\s+(\w+),")
CORE_ML_ROW = re.compile(r'\{"(\w+)",\s+(?:\w+,\s+)??\w*lower\w*,')
TFLITE_ROW = re.compile(r"^\s+\{BUILTIN_(\w+), lower_", re.MULTILINE)
TFLITE_QUANTIZED_ROW = re.compile(r"^\s+QUANTIZED\w*\((\w+),", re.MULTILINE)
GENERATED = "<!-- `make docs` writes the rest of this page. -->"


def core_ml_kinds(form: str) -> list[str]:
    """The rows of the "network" or the "program" tables."""
    sources = (ROOT / "formats/coreml" / form).glob("lowerings/*.c")
    return sorted(name for source in sources for name in CORE_ML_ROW.findall(source.read_text()))


def sentence(names: list[str]) -> str:
    return textwrap.fill(", ".join(names) + ".", 100)


def print_core_ml() -> None:
    print((ROOT / "docs/coreml.md").read_text().partition(GENERATED)[0] + GENERATED)
    for form, title in (("network", "NeuralNetwork layers"), ("program", "ML Program operations")):
        names = core_ml_kinds(form)
        print(f"\n## {title}\n\nAll {len(names)} are supported:\n\n{sentence(names)}")


def print_tflite() -> None:
    folder = ROOT / "formats/tflite"
    sources = folder.glob("lowerings/*.c")
    general = {name for source in sources for name in TFLITE_ROW.findall(source.read_text())}
    quantized = set(TFLITE_QUANTIZED_ROW.findall((folder / "quantized/table.c").read_text()))
    names = sorted((general | quantized) - {"CUSTOM"})
    print((ROOT / "docs/tflite.md").read_text().partition(GENERATED)[0] + GENERATED)
    print(f"\n## Operators\n\n{len(names)} are supported:\n\n{sentence(names)}")
    print(
        f"\nThese have a form of their own for quantized tensors:\n\n{sentence(sorted(quantized))}"
    )


def onnx_operators() -> dict[str, list[str]]:
    domains: dict[str, list[str]] = {}
    for source in (ROOT / "formats/onnx").glob("*/*.c"):
        for name in LOWERING.findall(source.read_text()):
            domain, _, operator = name.rpartition(".")
            domains.setdefault(domain or "ai.onnx", []).append(operator)
    return domains


def runtime_rows() -> list[str]:
    rows = []
    listing = (ROOT / "formats/flat/operator_list.h").read_text().replace("MANY", "any")
    for number, name, fewest, most, outputs in OPERATOR.findall(listing):
        inputs = fewest if fewest == most else f"{fewest} to {most}"
        rows.append(f"| {number} | `{name}` | {inputs} | {outputs} |")
    return rows


def print_operators() -> None:
    print("# Operators\n\n`make docs` writes this page. [ONNX](onnx.md) has the limits, and")
    print("[Core ML](coreml.md) and [TFLite](tflite.md) their own lists.")
    for domain, operators in sorted(onnx_operators().items()):
        print(f"\n## {domain}\n\n{sentence(sorted(operators))}")
    print("\n## The runtime's own\n\nImporters lower every operator to these.\n")
    print("| Number | Name | Inputs | Outputs |\n|---|---|---|---|")
    print("\n".join(runtime_rows()))


if __name__ == "__main__":
    {"operators": print_operators, "coreml": print_core_ml, "tflite": print_tflite}[sys.argv[1]]()
