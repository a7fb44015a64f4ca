"""Trains the paper's generator, a causal model that reads `source [SEP] rewrite`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from tgls.config import CrossEntropyParams, MaxMarginParams, Params
from tgls.method.lessons import Lesson
from tgls.method.losses import margin_terms
from tgls.models.causal import CausalModel
from tgls.models.language_losses import Continuations, cross_entropy_loss, score_targets
from tgls.models.training import Run
from tgls.runtime.files import Record


def with_copies(outcomes: Iterable[Record]) -> Iterator[Record]:
    """For formality, a source that search could not better teaches leaving well alone."""
    return (one | {"positives": one["positives"] or [one["source"]]} for one in outcomes)


def train_generator(
    lessons: Sequence[Lesson],
    before: Path,
    out: Path,
    settings: CrossEntropyParams,
    params: Params,
    run: Run,
) -> list[float]:
    """Returns the losses."""
    assert params.paper
    lm = CausalModel(before, run.device)
    common = lm.commonest(params.models.vocabulary)
    if isinstance(settings, MaxMarginParams):
        loss = partial(max_margin_loss, lm, common, settings, params.paper.energy)
        losses = run.fit(lm, lessons, loss, settings)
    else:
        rows = [encode_lesson(lm, lesson) for lesson in lessons]
        losses = run.fit(lm, rows, partial(cross_entropy_loss, lm, common), settings)
    lm.save(out)
    return losses


def encode_lesson(lm: CausalModel, lesson: Lesson) -> Continuations:
    source, *targets = lm.encode([lesson.source, lesson.positive, *lesson.negatives])
    return Continuations(lm.prompt(source), targets)


def max_margin_loss(
    lm: CausalModel, common: Tensor, params: MaxMarginParams, energy: str, lessons: Sequence[Lesson]
) -> Tensor:
    """Eq. 5. `energy` names a candidate's negative energy.

    As printed, that is its tokens' summed logits. Each token adds so much to them that only a
    positive that is shorter than a negative has a large loss, and the generator learns to stop.
    """
    scores = score_targets(lm, [encode_lesson(lm, lesson) for lesson in lessons], common)
    means = scores.log_probability / scores.length
    energies = means if energy == "mean_log_probability" else getattr(scores, energy)
    sizes = [1 + len(lesson.negatives) for lesson in lessons]
    rows = zip(lessons, energies.split(sizes), means.split(sizes), strict=True)
    losses = [
        margin_terms(own, mean[0], lesson.is_last_resort, params) for lesson, own, mean in rows
    ]
    return torch.stack(losses).mean()
