"""95% intervals: by bootstrap for a mean, and exact for a share."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_TAIL = 0.025
_STEPS = 10**6


class Figure(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def to_json(self) -> dict[str, float]:
        return {name: round(number, 4) for name, number in self._asdict().items()}

    def __str__(self) -> str:
        return f"{self.value:6.2f} [{self.low:.2f}, {self.high:.2f}]"


def mean_interval(values: Sequence[float], resamples: int) -> Figure:
    """A percentile bootstrap. The seed is fixed, so equally long columns are resampled in pairs."""
    array = np.asarray(values, dtype=np.float64)
    generator = np.random.default_rng(0)
    means = [
        array[generator.integers(len(array), size=len(array))].mean() for _ in range(resamples)
    ]
    low, high = np.quantile(means or [array.mean()], [0.025, 0.975])
    return Figure(float(array.mean()), float(low), float(high))


def share_interval(successes: float, trials: int) -> Figure:
    """Clopper and Pearson's. A bootstrap of 17 successes in 17 would claim certainty."""
    count = round(successes)
    return Figure(count / trials, _lower_end(count, trials), 1 - _lower_end(trials - count, trials))


def _lower_end(successes: int, trials: int) -> float:
    """The least share at which so many successes, or more, have a chance of 2.5%."""
    if not successes:
        return 0.0
    counts = np.arange(successes, trials + 1)
    log_factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, trials + 1)))])
    log_ways = log_factorials[trials] - log_factorials[counts] - log_factorials[trials - counts]

    def chance(step: int) -> float:
        share = step / _STEPS
        logs = log_ways + counts * math.log(share) + (trials - counts) * math.log1p(-share)
        return float(np.exp(logs).sum())

    return bisect_left(range(_STEPS), _TAIL, lo=1, key=chance) / _STEPS
