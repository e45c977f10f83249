"""Ingot beside ONNX Runtime: the same models, inputs and threads, in turns, in one process."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import onnxruntime

from tests.models import libingot, zoo
from tests.models.reference import reference_session, relative_error
from tools.bench import embedding, life_cycle, twins
from tools.bench.timing import compare, take_turn

REPORTS = {"text": embedding.report, "twins": twins.report, "life": life_cycle.report}


@dataclass
class Case:
    name: str
    source: Callable[[], Path]
    feeds: zoo.Feeds


def cases() -> list[Case]:
    shapes = [(1, 16), (1, 128), (1, 512), (8, 128)]
    texts = [Case(f"minilm {b}x{n}", zoo.minilm, zoo.token_feeds(b, n)) for b, n in shapes]
    images = [
        Case(name, partial(zoo.exported, name), zoo.image_feeds(1)) for name in zoo.IMAGE_NETWORKS
    ]
    return texts + images


def compare_runs(case: Case, converted: Path, threads: int, kernels: str | None) -> str:
    ours = partial(libingot.Session(converted, threads, kernels).run, case.feeds)
    theirs = partial(reference_session(case.source(), threads).run, None, case.feeds)
    error = relative_error(ours(), theirs())
    if not error <= 1e-4:
        raise SystemExit(f"{case.name}: the outputs differ by {error:.1e} of the largest")
    times = compare(ours, theirs, take_turn)
    return (
        f"| {case.name} | {threads} | {times.first_ms:.1f} | {times.second_ms:.1f} "
        f"| {times.ratio:.2f} | {times.ratios[0]:.2f} to {times.ratios[-1]:.2f} | {error:.0e} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"only the models that start so, or of {list(REPORTS)}"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--kernels", help="Ingot's kernel set")
    options = parser.parse_args()
    chosen = [case for case in cases() if case.name.startswith(tuple(options.names) or "")]
    print(f"ONNX Runtime {onnxruntime.__version__}; ratios are Ingot's time over its")
    if chosen:
        print("\n| Model | Threads | Ingot, ms | ONNX Runtime, ms | Ratio | Spread | Difference |")
        print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=libingot.BUILD) as folder:
        for case in chosen:
            converted = libingot.convert(case.source(), Path(folder) / "model.ingot")
            for threads in options.threads:
                print(compare_runs(case, converted, threads, options.kernels), flush=True)
        for name, report in REPORTS.items():
            if name.startswith(tuple(options.names) or ""):
                print()
                report(Path(folder))


if __name__ == "__main__":
    main()
