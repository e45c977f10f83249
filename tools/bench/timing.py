"""Timing things in many short turns, so that a noisy machine treats them alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

Work = Callable[[], object]
Key = TypeVar("Key")

FEWEST_ROUNDS = 7
TURN_MS = 25
LONG_RUN_MS = 100  # against which refilling the caches counts for nothing
LONGEST_SPIN_SECONDS = 0.5


@dataclass(frozen=True)
class Series:
    """A figure from each round. Arithmetic pairs the figures of a round, which share its noise."""

    values: np.ndarray

    def __truediv__(self, other: "Series") -> "Series":
        return Series(self.values / other.values)

    def __rtruediv__(self, number: float) -> "Series":
        return Series(number / self.values)

    def __mul__(self, number: float) -> "Series":
        return Series(self.values * number)

    def __sub__(self, other: "Series") -> "Series":
        return Series(self.values - other.values)

    @property
    def median(self) -> float:
        return float(np.median(self.values))

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        lower, upper = np.percentile(self.values, [25, 75])
        return float((upper - lower) / 2 / abs(self.median))

    def __format__(self, style: str) -> str:
        """The style is the median's, and may go on to a unit, as in ".1f ms"."""
        digits, space, unit = style.partition(" ")
        median = format(self.median, digits) if digits else rounded(self.median)
        return f"{median}{space}{unit} ±{self.spread:.0%}"


def rounded(number: float) -> str:
    """A positive number to at least three digits, and never with an exponent."""
    return f"{number:,.{max(0, 2 - math.floor(math.log10(number)))}f}"


def milliseconds(work: Work) -> float:
    start = time.perf_counter()
    result = work()  # kept, so that releasing it is not timed
    elapsed = time.perf_counter() - start
    del result
    return elapsed * 1e3


def running_threads() -> int:
    count = 0
    for status in Path("/proc/self/task").glob("*/stat"):
        with suppress(OSError):  # the thread has ended
            count += status.read_text().rpartition(")")[2].split()[0] == "R"
    return count


def let_threads_rest() -> None:
    """A runtime's threads spin for a while after a run, on the cores that the next one needs."""
    deadline = time.monotonic() + LONGEST_SPIN_SECONDS
    while running_threads() > 1 and time.monotonic() < deadline:
        time.sleep(0.001)


def warm_run(work: Work) -> float:
    """One turn: the median time of a run, in ms, once the caches hold this work's data."""
    let_threads_rest()
    first = milliseconds(work)
    if first > LONG_RUN_MS:
        return first
    times: list[float] = []
    end = time.perf_counter() + TURN_MS / 1e3
    while not times or time.perf_counter() < end:
        times.append(milliseconds(work))
    return statistics.median(times)


@dataclass(frozen=True)
class Stopwatch:
    effort: float = 1  # scales the number of rounds

    @property
    def fewest_rounds(self) -> int:
        return max(1, math.ceil(FEWEST_ROUNDS * self.effort))

    def race(
        self, works: Mapping[Key, Work], seconds: float, turn: Callable[[Work], float] = warm_run
    ) -> dict[Key, Series]:
        """Gives each work a turn in each round, until the seconds and the fewest rounds are up."""
        rounds: list[list[float]] = []
        end = time.monotonic() + seconds * self.effort
        while len(rounds) < self.fewest_rounds or time.monotonic() < end:
            rounds.append([turn(work) for work in works.values()])
        return dict(zip(works, map(Series, np.transpose(rounds)), strict=True))

    def compare(
        self,
        first: Work,
        second: Work,
        seconds: float = 0,
        turn: Callable[[Work], float] = warm_run,
    ) -> tuple[Series, Series]:
        times = self.race({0: first, 1: second}, seconds, turn)
        return times[0], times[1]
