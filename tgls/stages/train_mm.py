"""Stage 2's learning: the best candidate must beat the other beams by a margin (Eq. 5)."""

from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.corpus.prepared import read_pairs
from tgls.models.causal import CausalModel
from tgls.models.losses import make_lesson, max_margin_loss
from tgls.models.training import fit
from tgls.search.free.lessons import own_lessons
from tgls.stored import read_outcomes


def train_mm(
    *,
    candidates: Path,
    pairs: Path,
    base: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> list[float]:
    """Returns the losses."""
    lm, settings = CausalModel(base, device), params.train_mm
    count = settings.negatives if settings.margin_weight else 0
    free = params.freedom is not None
    # The user's pairs outrank the judge. They stand for their sources, and are not forgotten.
    own = read_pairs(pairs) if free else []
    taught = {source for source, _ in own}
    lessons = [
        make_lesson(lm, o["source"], [o["positives"][0], *o["negatives"][:count]], free)
        for o in read_outcomes(candidates)
        if o["positives"] and o["source"] not in taught
    ]
    lessons += own_lessons(lm, own)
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
