"""Stage 1's learning: cross-entropy on `source [SEP] pseudo-reference` (Eq. 4)."""

import random
from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.corpus.prepared import read_pairs
from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.losses import cross_entropy_loss, make_lesson
from tgls.models.training import fit
from tgls.stored import RELATIVES_FILE, read_outcomes


def train_ce(
    *,
    references: Path,
    mined: Path,
    pairs: Path,
    base: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> list[float]:
    """Mined relatives and the user's own pairs join the pseudo-references. Returns the losses."""
    relatives = read_pairs(mined / RELATIVES_FILE)
    random.Random(params.seed).shuffle(relatives)
    examples = [
        *((o["source"], o["positives"]) for o in read_outcomes(references) if o["positives"]),
        *relatives[: params.train_ce.relatives],
        *read_pairs(pairs),
    ]
    if not examples:
        raise UserError(
            "Search found no safe rewrite of any sentence, so there is nothing to learn from.\n"
            "Add sentences, raise search_sa.steps or loosen `guards` in params.yaml."
        )
    lm = CausalModel(base, device)
    losses = fit(
        lm.model,
        [make_lesson(lm, source, targets) for source, targets in examples],
        partial(cross_entropy_loss, lm, lm.commonest(params.train_ce.vocabulary)),
        params.train_ce,
        precision=params.precision.training,
        seed=params.seed,
        label="train_ce",
    )
    lm.save(out)
    return losses
