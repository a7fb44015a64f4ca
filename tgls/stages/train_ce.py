"""Stage 1's learning: cross-entropy on `source [SEP] pseudo-reference` (Eq. 4)."""

from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.losses import cross_entropy_loss, make_lesson
from tgls.models.training import fit
from tgls.stored import read_outcomes


def train_ce(
    *, references: Path, base: Path, out: Path, params: Params, device: torch.device
) -> list[float]:
    """Returns the losses."""
    outcomes = [outcome for outcome in read_outcomes(references) if outcome["positives"]]
    if not outcomes:
        raise UserError(
            "Search found no safe rewrite of any sentence, so there is nothing to learn from.\n"
            "Add sentences, raise search_sa.steps or loosen `guards` in params.yaml."
        )
    lm = CausalModel(base, device)
    losses = fit(
        lm.model,
        [make_lesson(lm, outcome["source"], outcome["positives"]) for outcome in outcomes],
        partial(cross_entropy_loss, lm, lm.commonest(params.train_ce.vocabulary)),
        params.train_ce,
        precision=params.precision.training,
        seed=params.seed,
        label="train_ce",
    )
    lm.save(out)
    return losses
