"""Prints docs/operators.md, or refreshes the lists in a format's page, from the sources' tables."""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

LOWERING = re.compile(r'^\s+\{"([\w.]+)",\s+\w*lower\w*,', re.MULTILINE)
OPERATOR = re.compile(r"X\(\s*(\d+), OP_\w+,\s+(\w+),\s+(\w+),\s+(\w+),\s+(\w+),")
CORE_ML_ROW = re.compile(r'\{"(\w+)",\s+(?:\w+,\s+)??(\w*lower\w*|NULL),')
TFLITE_ROW = re.compile(r"^\s+\{BUILTIN_(\w+), lower_", re.MULTILINE)
TFLITE_QUANTIZED_ROW = re.compile(r"^\s+QUANTIZED\w*\((\w+),", re.MULTILINE)
GENERATED = "<!-- `make docs` writes the rest of this page. -->"


def core_ml_kinds(prefix: str, supported: bool = True) -> list[str]:
    """The rows of the "layer" or the "mil" tables."""
    sources = (ROOT / "formats/coreml").glob(f"{prefix}_*.c")
    rows = [row for source in sources for row in CORE_ML_ROW.findall(source.read_text())]
    return sorted(name for name, lowering in rows if (lowering != "NULL") == supported)


def sentence(names: list[str]) -> str:
    return textwrap.fill(", ".join(names) + ".", 100)


def print_core_ml() -> None:
    print((ROOT / "docs/coreml.md").read_text().partition(GENERATED)[0] + GENERATED)
    for prefix, title in (("layer", "NeuralNetwork layers"), ("mil", "ML Program operations")):
        names, lacking = core_ml_kinds(prefix), core_ml_kinds(prefix, supported=False)
        print(f"\n## {title}\n\n{len(names)} are supported:\n\n{sentence(names)}")
        if lacking:
            print(f"\nThese are not: {sentence(lacking)}")


def print_tflite() -> None:
    folder = ROOT / "formats/tflite"
    general = {name for f in folder.glob("lower_*.c") for name in TFLITE_ROW.findall(f.read_text())}
    quantized = set(TFLITE_QUANTIZED_ROW.findall((folder / "quantized.c").read_text()))
    names = sorted((general | quantized) - {"CUSTOM"})
    print((ROOT / "docs/tflite.md").read_text().partition(GENERATED)[0] + GENERATED)
    print(f"\n## Operators\n\n{len(names)} are supported:\n\n{sentence(names)}")
    print(
        f"\nThese have a form of their own for quantized tensors:\n\n{sentence(sorted(quantized))}"
    )


def onnx_operators() -> dict[str, list[str]]:
    domains: dict[str, list[str]] = {}
    for source in (ROOT / "formats/onnx").glob("lower_*.c"):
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
