"""Eq. 1, in logs: a weighted sum of scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tgls.text.pair import Pair


class Scorer(Protocol):
    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        """The log of one expert's score, its exponent applied, for each pair."""


@dataclass(frozen=True)
class Objective:
    """`eager` scorers see every candidate, and `lazy` ones only those that can still win.

    A lazy scorer's log score must never be above 0: that bound is what lets search skip it.
    """

    eager: Sequence[Scorer]
    lazy: Sequence[Scorer] = ()

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return total([*self.eager, *self.lazy], pairs)


def total(scorers: Sequence[Scorer], pairs: Sequence[Pair]) -> list[float]:
    if not pairs or not scorers:
        return [0.0] * len(pairs)
    columns = [scorer.log_scores(pairs) for scorer in scorers]
    return [sum(row) for row in zip(*columns, strict=True)]
