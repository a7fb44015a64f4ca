"""Eq. 1 for free wording. Search and the choice of a round both use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from tgls.config import FreeObjectiveParams, Precision
from tgls.models.causal import FrozenCausalModel
from tgls.models.masked import MaskedModel
from tgls.models.networks.files import family_of
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.search.free.confidence import Confidence
from tgls.search.objective import Objective, Scorer
from tgls.search.scorers import WORD, Fluency, Reader, Semantics
from tgls.text.lexicon import content_stem
from tgls.text.pair import Pair
from tgls.text.rewording import distance, is_reworded

FAR_ENOUGH = 0.3  # of the words. More change than this earns no more.
SLIGHT = 0.5  # the share of the reward that a change earns if it is no rewording


@dataclass(frozen=True)
class Rewording:
    """A reward for difference that levels off, so that it never pays for a change of meaning."""

    weight: float

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return [
            self.weight
            * min(1.0, distance(*pair) / FAR_ENOUGH)
            * (1.0 if is_reworded(*pair) else SLIGHT)
            for pair in pairs
        ]


def free_objective(
    lm: FrozenCausalModel,
    read: Reader,
    params: FreeObjectiveParams,
    generator: FrozenCausalModel | None,
) -> Objective:
    """A term with no weight costs nothing."""
    eager: list[Scorer] = [Rewording(params.rewording)]
    lazy: list[Scorer] = [Semantics(read, _content_words, params.keywords, params.sentence)]
    if params.fluency:
        eager.append(Fluency(lm, params.fluency))
    if generator and params.likelihood:
        lazy.append(Confidence(generator, params.likelihood))
    if generator and params.way_back:
        lazy.append(Confidence(generator, params.way_back, is_way_back=True))
    return Objective(eager, lazy)


def load_reader(folder: Path, device: torch.device, precision: Precision) -> Reader:
    """A sentence encoder, or else the middle layer of the masked model."""
    if family_of(folder) != "roberta":
        return SentenceEncoder(folder, device, precision).features
    masked = MaskedModel(folder, device, precision)
    middle = max(1, masked.encoder.model.depth // 2)
    return partial(masked.features, token_layer=middle, sentence_layer=middle, pooled=True)


def _content_words(text: str) -> set[str]:
    return {word for word in WORD.findall(text.lower()) if len(word) > 2 and content_stem(word)}
