"""Ingot's benchmarks, printed as Markdown: the suite of models beside its peers, then reports."""

import argparse
import tempfile
from pathlib import Path

import onnxruntime

from tests.models import libingot, zoo
from tools.bench import (
    baseline,
    chart,
    contention,
    embedding,
    kernel_sets,
    life_cycle,
    machine,
    overhead,
    subnormals,
    suite,
    twins,
    weights,
)
from tools.bench.bench import Bench
from tools.bench.cases import CASES
from tools.bench.timing import Stopwatch

REPORTS = {
    "overhead": overhead.report,
    "busy": contention.report,
    "subnormals": subnormals.report,
    "kernels": kernel_sets.report,
    "weights": weights.report,
    "text": embedding.report,
    "twins": twins.report,
    "life": life_cycle.report,
}


def parse_options() -> argparse.Namespace:
    known = ["suite", *CASES, *REPORTS]
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only those that start so, of {', '.join(known)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="for the suite")
    parser.add_argument("--kernels", help="Ingot's kernel set, for the suite")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the suite's results")
    parser.add_argument(
        "--against", type=Path, metavar="BUILD", help="time the suite beside that build, not peers"
    )
    parser.add_argument("--effort", type=float, default=1, help="scales the rounds; 0 gives one")
    options = parser.parse_args()
    for name in options.names:
        if not any(each.startswith(name) for each in known):
            parser.error(f"nothing starts with {name!r}")
    options.names = {name for name in known if name.startswith(tuple(options.names) or "")}
    options.threads.sort()
    return options


def main() -> None:
    options = parse_options()
    cases = [case for name, case in CASES.items() if options.names & {name, "suite"}]
    onnxruntime.disable_telemetry_events()
    print(machine.description())
    print("\nA figure is the median of its turns, ± half the distance between their quartiles.")
    if not zoo.CORPUS.exists():
        print("\nThe corpus's models are left out: INGOT_CORPUS names no folder.")
    with tempfile.TemporaryDirectory(dir=libingot.BUILD) as folder:
        bench = Bench(Path(folder), Stopwatch(options.effort))
        if options.against:
            other = options.against.resolve()
            baseline.report(bench, cases, options.threads, options.kernels, other)
        elif cases:
            results = suite.report(bench, cases, options.threads, options.kernels)
            if options.chart:
                options.chart.write_text(chart.draw(results, options.threads))
        for name, report in REPORTS.items():
            if name in options.names:
                report(bench)


if __name__ == "__main__":
    main()
