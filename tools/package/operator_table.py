"""Prints docs/operators.md, from the importer's tables and the runtime's list."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

LOWERING = re.compile(r'^\s+\{"([\w.]+)",\s+\w*lower\w*,', re.MULTILINE)
OPERATOR = re.compile(r"X\(\s*(\d+), OP_\w+,\s+(\w+),\s+(\w+),\s+(\w+),\s+(\w+),")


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


def main() -> None:
    print("# Operators\n\n`make docs` writes this page. [ONNX](onnx.md) has the limits.")
    for domain, operators in sorted(onnx_operators().items()):
        print(f"\n## {domain}\n\n{textwrap.fill(', '.join(sorted(operators)) + '.', 100)}")
    print("\n## The runtime's own\n\nImporters lower every operator to these.\n")
    print("| Number | Name | Inputs | Outputs |\n|---|---|---|---|")
    print("\n".join(runtime_rows()))


if __name__ == "__main__":
    main()
