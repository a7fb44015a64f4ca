"""The entailment guard, by which mining and search judge meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import torch

from tgls.config import GuardsParams, Params, Precision
from tgls.guards import Guard
from tgls.models.entailment import EntailmentModel
from tgls.models.pretrained import locate
from tgls.text.pair import Pair

Same = Callable[[Sequence[Pair]], list[bool]]  # whether each pair means the same


@dataclass(frozen=True)
class Entailment:
    """Each sentence must follow from the other."""

    model: EntailmentModel
    threshold: float
    name: str = "entailment"

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        return [chance >= self.threshold for chance in self.chances(pairs)]

    def chances(self, pairs: Sequence[Pair]) -> list[float]:
        """The lower of the two directions. The second is not asked once the first has failed."""
        forward = self.model.probabilities(pairs)
        passed = [p for p, chance in zip(pairs, forward, strict=True) if chance >= self.threshold]
        backward = iter(self.model.probabilities([(p.candidate, p.source) for p in passed]))
        return [min(p, next(backward)) if p >= self.threshold else p for p in forward]


@dataclass(frozen=True)
class Remembered:
    """Asks a two-way guard once about each two texts, since neighbours come in both orders."""

    guard: Entailment
    name: str = "entailment"
    _verdicts: dict[frozenset[str], bool] = field(default_factory=dict)

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        new = {key: pair for pair in pairs if (key := frozenset(pair)) not in self._verdicts}
        self._verdicts.update(zip(new, self.guard.allows(list(new.values())), strict=True))
        return [self._verdicts[frozenset(pair)] for pair in pairs]


def build_checks(
    folder: Path | None, params: GuardsParams, device: torch.device, precision: Precision
) -> Sequence[Guard]:
    """The guards that need a model."""
    if folder is None:
        return []
    return [Entailment(EntailmentModel(folder, device, precision), params.min_entailment)]


def same_meaning(threshold: float, params: Params, device: torch.device) -> Same:
    """Makes a test of whether each pair means the same. With no entailment model, none does."""
    if params.models.entailment is None:
        return lambda pairs: [False] * len(pairs)
    folder, precision = locate(params.models.entailment), params.precision.inference
    model = cache(partial(EntailmentModel, folder, device, precision))  # loaded at its first use
    return lambda pairs: Entailment(model(), threshold).allows(pairs) if pairs else []
