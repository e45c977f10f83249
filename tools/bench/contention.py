"""Two threads on two cores that another process also wants, beside one thread there."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tools.bench.bench import Bench, print_header, print_row
from tools.bench.cases import CASES
from tools.bench.runtimes import INGOT, ONNX_RUNTIME, load_ingot, load_onnxruntime
from tools.bench.timing import Work, let_threads_rest

NAMES = ("resnet18", "mobilenet_v2", "minilm_16", "silero")
TURN_SECONDS = 0.1  # many of the scheduler's slices


@contextmanager
def crowded_cores() -> Iterator[None]:
    """Threads that start inside are confined to two cores, along with a busy process."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:2])
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            yield
        finally:
            rival.kill()
            os.sched_setaffinity(0, allowed)


def mean_run(work: Work) -> float:
    """A median would hide the stalls."""
    let_threads_rest()
    runs, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        work()
        runs += 1
    return 1e3 * elapsed / runs


def report(bench: Bench) -> None:
    print("\nWith another busy process on the two cores:")
    print_header("Model", "Runtime", "1 thread, ms", "2 threads, ms", "Speed of two over one")
    with crowded_cores():
        for case in (CASES[name] for name in NAMES if name in CASES):
            model = bench.convert(case.source())
            runners = {(INGOT, n): load_ingot(model, case.feeds, n) for n in (1, 2)}
            runners |= {(ONNX_RUNTIME, n): load_onnxruntime(case, n) for n in (1, 2)}
            for runner in runners.values():
                runner.run()
            works = {key: runner.run for key, runner in runners.items()}
            times = bench.stopwatch.race(works, 5, mean_run)
            for name in (INGOT, ONNX_RUNTIME):
                one, two = times[name, 1], times[name, 2]
                print_row([case.title, name, one, two, f"{one / two:.2f}"])
