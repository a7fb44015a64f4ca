"""The experts of the objective. Each gives the log of its score, times its exponent."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from numpy import logaddexp

from tgls.guards.critic import CriticGuard
from tgls.models.causal import FrozenCausalModel
from tgls.models.formality import FormalityModel
from tgls.text.pair import Pair
from tgls.text.rewording import LEAST_DISTANCE, distance

LEAST_SCORE = 0.01  # so that the source itself has a score


@dataclass(frozen=True)
class Soundness:
    """The critic's chance that a candidate keeps the meaning and is good English.

    It is also the guard that passes only the candidates of which the critic is sure.
    """

    critic: CriticGuard
    weight: float
    name: str = "critic"
    known: dict[Pair, float] = field(default_factory=dict)  # logits, each of which takes a pass

    def logits(self, pairs: Sequence[Pair]) -> list[float]:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self.known]
        self.known.update(zip(new, self.critic.logits(new), strict=True))
        return [self.known[pair] for pair in pairs]

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return [-self.weight * float(logaddexp(0, -logit)) for logit in self.logits(pairs)]

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        return list(map(self.critic.passes, self.logits(pairs)))


@dataclass(frozen=True)
class Fluency:
    """The log-probability, over the candidate's length, or if `is_joint` over its source's.

    The first gives a fragment no advantage, and the second gives padding none.
    """

    model: FrozenCausalModel
    weight: float
    is_joint: bool = False

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        families = [[p.candidate for p in run] for _, run in groupby(pairs, lambda p: p.source)]
        return self.weighted(pairs, list(chain(*self.model.mean_log_probabilities(families))))

    def weighted(self, pairs: Sequence[Pair], means: Sequence[float]) -> list[float]:
        """The scores, given each candidate's mean log-probability."""
        if not self.is_joint:
            return [self.weight * mean for mean in means]
        lengths = [len(tokens) + 1 for tokens in self.model.lm.encode(list(chain(*pairs)))]
        rows = zip(means, lengths[::2], lengths[1::2], strict=True)
        return [self.weight * mean * candidate / source for mean, source, candidate in rows]


@dataclass(frozen=True)
class Rewording:
    """1 for a candidate that is as far from its source as the task asks, and no more for going on.

    A slighter change earns up to a half, which leads search towards a real one.
    """

    is_slight: Callable[[str, str], bool]
    weight: float

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return [self.weight * math.log(self._score(pair)) for pair in pairs]

    def _score(self, pair: Pair) -> float:
        if not self.is_slight(*pair):
            return 1
        return max(LEAST_SCORE, min(1, distance(*pair) / LEAST_DISTANCE) / 2)


@dataclass(frozen=True)
class Formality:
    """The chance that a candidate is formal."""

    model: FormalityModel
    weight: float

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        found = self.model.log_probabilities([pair.candidate for pair in pairs])
        return [self.weight * log_p for log_p in found]
