"""A convolution with subnormal weights, which many cores multiply far more slowly than others."""

import numpy as np

from tools.bench import graphs
from tools.bench.bench import Bench, print_header, print_row
from tools.bench.runtimes import load_ingot
from tools.bench.timing import Work

ORDINARY, SUBNORMAL = 1e-2, 1e-40


def report(bench: Bench) -> None:
    x = np.random.default_rng(0).standard_normal((1, 128, 56, 56), np.float32)
    print_header("Convolution", "Threads", "Weights of 0.01, ms", "Of 1e-40, ms", "Ratio")
    for side in (1, 3):
        works: dict[tuple[float, int], Work] = {}
        for weight in (ORDINARY, SUBNORMAL):
            weights = np.full((128, 128, side, side), weight, np.float32)
            model = bench.convert(graphs.layer(bench.folder, "Conv", x, weights))
            works |= {(weight, n): load_ingot(model, {"x": x}, n).run for n in (1, 2)}
        times = bench.stopwatch.race(works, 2)
        for n in (1, 2):
            usual, tiny = times[ORDINARY, n], times[SUBNORMAL, n]
            print_row([f"{side}x{side}", n, usual, tiny, f"{tiny / usual:.2f}"])
