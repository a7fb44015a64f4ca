"""An exact interval for a share. A bootstrap of 17 successes in 17 would claim certainty."""

import math
from bisect import bisect_left

import numpy as np

from tgls.evaluation.overlap import Figure

_TAIL = 0.025
_STEPS = 10**6


def share_interval(successes: float, trials: int) -> Figure:
    """The share with its 95% Clopper-Pearson interval."""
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
