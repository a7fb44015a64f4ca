"""Stage 2's learning: the best candidate must beat the other beams by a margin (Eq. 5)."""

from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.models.causal import CausalModel
from tgls.models.language_losses import make_lesson, max_margin_loss
from tgls.models.training import fit
from tgls.stages.lessons import (
    feedback_lessons,
    own_lessons,
    read_taught,
    rehearsal_lessons,
    verdict_lessons,
    without_refused,
)
from tgls.store.mined import NEIGHBOURS_FILE, RELATIVES_FILE
from tgls.store.outcomes import read_outcomes
from tgls.store.prepared import read_pairs


def train_mm(
    *,
    candidates: Path,
    mined: Path,
    pairs: Path,
    base: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> list[float]:
    """Returns the losses. DVC need not watch `mined`, since the `base` generator depends on it."""
    lm, settings = CausalModel(base, device), params.train_mm
    count, outcomes = settings.negatives if settings.margin_weight else 0, read_outcomes(candidates)
    own, refused = read_taught(pairs, mined, params)
    if params.freedom:
        # The user outranks the judge. Their pairs stand for their sources, and are not forgotten.
        taught = {source for source, _ in (*own, *refused)}
        others = (outcome for outcome in outcomes if outcome["source"] not in taught)
        verdicts = list(verdict_lessons(lm, others, count))
        near = read_pairs(mined / NEIGHBOURS_FILE) or read_pairs(mined / RELATIVES_FILE)
        close = without_refused(near[: len(verdicts)], refused)
        lessons = [*verdicts, *rehearsal_lessons(lm, close, params.seed), *own_lessons(lm, own)]
    else:
        reviewed = {source for source, _ in refused}
        lessons = [
            make_lesson(lm, o["source"], [o["positives"][0], *o["negatives"][:count]])
            for o in outcomes
            if o["positives"] and o["source"] not in reviewed
        ]
    lessons += feedback_lessons(lm, own, refused, free=bool(params.freedom))
    losses = fit(
        lm.model,
        lessons,
        partial(max_margin_loss, lm, lm.commonest(settings.vocabulary), settings),
        settings,
        precision=params.precision.training,
        seed=params.seed,
        label="train_mm",
        checkpoints=checkpoints,
    )
    lm.save(out)
    return losses
