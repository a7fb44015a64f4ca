"""The last check of every rewrite: the critic's chance that it is sound must reach a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tgls.errors import UserError
from tgls.text.pair import Pair

if TYPE_CHECKING:
    from tgls.models.critic import Critic


@dataclass(frozen=True)
class CriticGuard:
    """With no `critic`, as in the paper's method, it passes everything."""

    critic: "Critic | None"
    threshold: float
    name: str = "critic"

    def logits(self, pairs: Sequence[Pair]) -> list[float]:
        return self.critic.logits(pairs) if self.critic and pairs else [0.0] * len(pairs)

    def passes(self, logit: float) -> bool:
        return self.critic is None or chance(logit) >= self.threshold

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        return list(map(self.passes, self.logits(pairs)))


def chance(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2  # the sigmoid, in a form that cannot overflow


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"The threshold cannot be {threshold:g}.\nGive a chance from 0 to 1.")
