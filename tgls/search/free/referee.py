"""The objective's last terms, for the candidates that beat their source on the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tgls.config import FreeObjectiveParams
from tgls.guards.applying import Entailment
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
        rows = list(zip(sources, gains, strict=True))
        pairs = [Pair(source, text) for source, own in rows for text in own if own[text] > 0]
        terms = {
            pair: self._terms(pair, chance)
            for pair, chance in zip(pairs, self.judge.chances(pairs), strict=True)
            if chance >= self.judge.threshold
        }
        settled: list[Gains] = []
        for source, own in rows:
            totals = {t: own[t] + terms.get(Pair(source, t), -math.inf) for t in own}
            ranking = sorted(totals, key=totals.__getitem__, reverse=True)
            settled.append({text: totals[text] for text in ranking if totals[text] > 0})
        return settled

    def _terms(self, pair: Pair, chance: float) -> float:
        doubt = math.log1p((1 - chance) / LEAST_DOUBT)
        padding = max(0, len(plain_words(pair.candidate)) - len(plain_words(pair.source)))
        return ALLOWANCE - self.params.doubt * doubt - self.params.padding * padding
