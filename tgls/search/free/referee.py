"""The objective's last terms, for the candidates that beat their source on the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tgls.config import FreeObjectiveParams
from tgls.guards.entailment import Entailment
from tgls.text.pair import Pair
from tgls.text.rewording import plain_words

Gains = Mapping[str, float]  # each candidate's score less its source's

LEAST_DOUBT = 0.002  # The judge passes garbled text at 0.98, and good text at 0.998.
ALLOWANCE = 1.5  # A bonus that offsets the usual penalties for doubt and padding.


@dataclass(frozen=True)
class Referee:
    judge: Entailment
    params: FreeObjectiveParams

    def settle(self, sources: Sequence[str], gains: Sequence[Gains]) -> list[Gains]:
        """The candidates that the judge passes and that still beat their source, best first."""
        hopes = [self._hopes(*row) for row in zip(sources, gains, strict=True)]
        asked = [(row, Pair(sources[row], text)) for row, own in enumerate(hopes) for text in own]
        chances = self.judge.chances([pair for _, pair in asked]) if asked else []
        totals: list[dict[str, float]] = [{} for _ in sources]
        for (row, pair), chance in zip(asked, chances, strict=True):
            doubt = math.log1p((1 - chance) / LEAST_DOUBT)
            total = hopes[row][pair.candidate] - self.params.doubt * doubt
            if chance >= self.judge.threshold and total > 0:
                totals[row][pair.candidate] = total
        return list(map(_best_first, totals))

    def _hopes(self, source: str, gains: Gains) -> dict[str, float]:
        """What each candidate would score if the judge had no doubt of it."""
        hopes = {
            text: gain + ALLOWANCE - self.params.padding * _padding(source, text)
            for text, gain in gains.items()
            if gain > 0
        }
        return _best_first({text: hope for text, hope in hopes.items() if hope > 0})


def _padding(source: str, text: str) -> int:
    return max(0, len(plain_words(text)) - len(plain_words(source)))


def _best_first(scores: Gains) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
