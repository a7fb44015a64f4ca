"""The terms of the objective that need a generator, and so join it after stage 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from tgls.models.causal import FrozenCausalModel
from tgls.text.pair import Pair
from tgls.text.stand_ins import hide_both

SOURCES_OWN = -0.4  # The source counts as a rewrite with this log-probability a token, each way.


@dataclass(frozen=True)
class Confidence:
    """How likely the generator finds a rewrite, or else the way back from it to the source.

    The first is low for bad grammar, and the second for a lost detail. Entailment forgives both.
    """

    generator: FrozenCausalModel
    weight: float
    is_way_back: bool = False

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        changed = [pair for pair in pairs if pair.candidate != pair.source]
        hidden = [hide_both(*pair) for pair in changed]
        means = self._means([(b, a) for a, b in hidden] if self.is_way_back else hidden)
        found = dict(zip(changed, means, strict=True))
        return [self.weight * found.get(pair, SOURCES_OWN) for pair in pairs]

    def _means(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Of each second text's tokens, given the first."""
        lm, families = self.generator.lm, []
        for given, run in groupby(pairs, lambda pair: pair[0]):
            tokens, *texts = lm.encode([given, *(text for _, text in run)])
            families.append((lm.prompt(tokens, free=True), texts))
        return list(chain.from_iterable(self.generator.mean_continuations(families)))
