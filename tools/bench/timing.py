"""Timing two things in turns, so that a noisy machine treats them alike."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], object]

TURNS = 7
TURN_SECONDS = 0.3
PAUSE_SECONDS = 0.15  # for the other runtime's threads to stop spinning


@dataclass
class Comparison:
    first_ms: float
    second_ms: float
    ratios: list[float]  # of each turn, sorted

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)


def milliseconds(work: Work) -> float:
    start = time.perf_counter()
    result = work()  # kept, so that releasing it is not timed
    elapsed = time.perf_counter() - start
    del result
    return elapsed * 1e3


def take_turn(work: Work) -> float:
    time.sleep(PAUSE_SECONDS)
    work()
    times: list[float] = []
    while len(times) < 2 or sum(times) < TURN_SECONDS * 1e3:
        times.append(milliseconds(work))
    return statistics.median(times)


def compare(
    first: Work, second: Work, measure: Callable[[Work], float] = milliseconds
) -> Comparison:
    turns = [(measure(first), measure(second)) for _ in range(TURNS)]
    first_ms, second_ms = (statistics.median(times) for times in zip(*turns, strict=True))
    return Comparison(first_ms, second_ms, sorted(a / b for a, b in turns))
