"""Ingot beside its peers: the same models, inputs and threads, in turns, in one process."""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests.models import libingot
from tests.models.reference import relative_error
from tools.bench.bench import Bench, print_header, print_row
from tools.bench.cases import Case
from tools.bench.conversions import CannotLoad
from tools.bench.machine import measured_by
from tools.bench.runtimes import INGOT, ONNX_RUNTIME, PEERS, RUNTIMES, Runner, load_ingot
from tools.bench.timing import Series

SECONDS_PER_CASE = 9
FASTEST = "the fastest peer"
RIVALS = (ONNX_RUNTIME, FASTEST)


@dataclass
class Result:
    case: Case
    gigaflop: float  # of one run
    times: dict[tuple[str, int], Series] = field(default_factory=dict)  # by runtime and threads
    differences: dict[str, float] = field(default_factory=dict)  # of a peer's outputs from Ingot's
    absences: dict[str, str] = field(default_factory=dict)  # why a peer has no time

    def agrees(self, peer: str) -> bool:
        return self.differences.get(peer, 0) <= self.case.tolerance

    def speed_up(self, rival: str, threads: int) -> Series | None:
        if rival == FASTEST:
            peers = [name for name in PEERS if (name, threads) in self.times]
            rival = min(peers, key=lambda name: self.times[name, threads].median)
        theirs = self.times.get((rival, threads))
        return theirs and theirs / self.times[INGOT, threads]


def gigaflop(model: Path, case: Case) -> float:
    """In the layers and products, by their definitions, and so the same for every runtime."""
    inputs = model.with_name("inputs.npz")
    np.savez(inputs, allow_pickle=False, **case.feeds)
    profile = libingot.command("bench", model, inputs, "--runs", 1, "--profile", "--json")
    profile.check_returncode()
    return 2e-9 * sum(row["multiply_adds"] for row in json.loads(profile.stdout)["operators"])


def difference(runner: Runner, outputs: list[np.ndarray]) -> float:
    """Shapes may differ by axes of size 1, which converters drop."""
    theirs = runner.results()
    if [y.size for y in theirs] != [y.size for y in outputs]:
        raise CannotLoad("its outputs have other sizes")
    return relative_error(
        outputs, [y.reshape(ours.shape) for y, ours in zip(theirs, outputs, strict=True)]
    )


def measure(bench: Bench, case: Case, thread_counts: list[int], kernels: str | None) -> Result:
    model = bench.convert(case.source())
    result = Result(case, gigaflop(model, case))
    runners = {(INGOT, n): load_ingot(model, case.feeds, n, kernels) for n in thread_counts}
    outputs = {n: runners[INGOT, n].results() for n in thread_counts}
    for name, peer in PEERS.items():
        try:
            theirs = {n: peer.load(case, n) for n in thread_counts}
            error = float(np.max([difference(theirs[n], outputs[n]) for n in thread_counts]))
        except (CannotLoad, RuntimeError, ValueError) as refusal:
            result.absences[name] = str(refusal).strip().splitlines()[-1][:160]
            continue
        result.differences[name] = error
        runners |= {(name, n): runner for n, runner in theirs.items()}
    if not any(map(result.agrees, result.differences)):
        raise SystemExit(f"{case.title}: no peer confirms Ingot's outputs: {result.differences}")
    works = {key: runners[key].run for key in sorted(runners, key=lambda key: key[1])}
    result.times = bench.stopwatch.race(works, SECONDS_PER_CASE)
    return result


def print_times(result: Result, threads: int, peak: float) -> None:
    def time_and_share(runtime: str) -> str:
        if not (ms := result.times.get((runtime, threads))):
            return "cannot run"
        share = 1e3 * result.gigaflop / ms.median / (threads * peak)
        return f"{ms} ({share:.0%}){'' if result.agrees(runtime) else ' †'}"

    ratios = (result.speed_up(rival, threads) for rival in RIVALS)
    print_row(
        [result.case.title, threads, *map(time_and_share, RUNTIMES)]
        + [f"{ratio:.2f}" if ratio else "" for ratio in ratios]
    )


def print_means(results: list[Result], threads: int) -> None:
    cells = []
    for rival in RIVALS:
        ratios = [ratio.median for each in results if (ratio := each.speed_up(rival, threads))]
        cells.append(f"**{statistics.geometric_mean(ratios):.2f}**" if ratios else "")
    print_row(["**Geometric mean**", threads, *("" for _ in RUNTIMES), *cells])


def print_scaling(results: list[Result], threads: int) -> None:
    print(f"\nThe speed of {threads} threads over that of one:")
    print_header("Model", *RUNTIMES)
    for result in results:
        times = result.times
        gains = [
            f"{times[name, 1] / times[name, threads]:.2f}" if (name, 1) in times else ""
            for name in RUNTIMES
        ]
        print_row([result.case.title, *gains])


def print_agreement(results: list[Result]) -> None:
    print("\nThe largest difference from Ingot's outputs, as a share of the largest output:")
    print_header("Model", "GFLOP", *PEERS)
    for result in results:
        cells = {name: f"{error:.0e}" for name, error in result.differences.items()}
        cells |= result.absences
        print_row([result.case.title, f"{result.gigaflop:.3g}", *(cells[name] for name in PEERS)])


def report(
    bench: Bench, cases: list[Case], thread_counts: list[int], kernels: str | None
) -> list[Result]:
    peak = measured_by("fma_peak")[0]
    print(
        f"\nKernels: `{kernels or libingot.kernel_sets()[0]}`. One core's float32 FMA peak is "
        f"{peak:.0f} GFLOP/s. Times are in ms, with the share of the threads' peak in brackets. "
        "Where a speed-up is above 1, Ingot is faster."
    )
    print_header("Model", "Threads", *RUNTIMES, *(f"Speed-up over {rival}" for rival in RIVALS))
    results = []
    for case in cases:
        results.append(measure(bench, case, thread_counts, kernels))
        for threads in thread_counts:
            print_times(results[-1], threads, peak)
    for threads in thread_counts:
        print_means(results, threads)
    if not all(result.agrees(peer) for result in results for peer in PEERS):
        print(
            "\n† Its outputs are far from those of Ingot and another peer. Its time still counts."
        )
    if thread_counts[0] == 1:
        for threads in thread_counts[1:]:
            print_scaling(results, threads)
    print_agreement(results)
    return results
