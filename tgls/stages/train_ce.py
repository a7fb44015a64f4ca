"""Stage 1's learning: cross-entropy on `source [SEP] pseudo-reference` (Eq. 4)."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import torch

from tgls.config import Params
from tgls.errors import UserError
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.language_losses import cross_entropy_loss, make_lesson
from tgls.models.training import fit
from tgls.runtime.files import digest, write_text
from tgls.stages.lessons import free_lessons, read_taught, without_refused
from tgls.store.mined import RELATIVES_FILE, read_starts
from tgls.store.outcomes import read_outcomes
from tgls.store.prepared import read_bans, read_pairs
from tgls.tasks.protocol import LEARNING

FAMILY = 8  # Sorted texts share their openings, which a family scores once.


def train_ce(
    *,
    references: Path,
    mined: Path,
    pairs: Path,
    base: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> list[float]:
    """Mined relatives and the user's own pairs join the pseudo-references. Returns the losses."""
    relatives = read_pairs(mined / RELATIVES_FILE)
    random.Random(params.seed).shuffle(relatives)
    own, refused = read_taught(pairs, mined, params)
    searched = without_refused(_searched(references, mined, params), refused)
    fluent = without_refused(
        _fluent(relatives[: params.train_ce.relatives], base, params, device), refused
    )
    if not (searched or fluent or own):
        raise UserError(
            "Search found no safe rewrite of any sentence, so there is nothing to learn from.\n"
            "Add sentences, raise search_sa.steps or loosen `guards` in params.yaml."
        )
    lm = CausalModel(base, device)
    if free := params.freedom:
        lessons = free_lessons(lm, searched, fluent, own, free.lessons, params.seed)
    else:
        lessons = [make_lesson(lm, *example) for example in (*searched, *fluent, *own)]
    losses = fit(
        lm.model,
        lessons,
        partial(cross_entropy_loss, lm, lm.commonest(params.train_ce.vocabulary)),
        params.train_ce,
        precision=params.precision.training,
        seed=params.seed,
        label="train_ce",
        checkpoints=checkpoints,
    )
    lm.save(out)
    if bans := read_bans(pairs):  # In an older dvc.yaml, later stages watch only the generator.
        write_text(out / "feedback", digest(bans))
    return losses


def _searched(references: Path, mined: Path, params: Params) -> Iterator[tuple[str, list[str]]]:
    """In some tasks, a source that search could not better teaches leaving well alone.

    It does not if it had a starting point, since that was refused and the source may be no better.
    """
    copies, starts = LEARNING.of(params).LEARNS_COPIES, read_starts(mined, params)
    for outcome in read_outcomes(references):
        source = outcome["source"]
        if outcome["positives"] or (copies and not starts.get(source)):
            yield source, outcome["positives"] or [source]


def _fluent(
    relatives: Sequence[tuple[str, list[str]]], base: Path, params: Params, device: torch.device
) -> Iterator[tuple[str, list[str]]]:
    """Drops targets that read worse than their source, or the generator learns writers' slips."""
    allowed = params.train_ce.max_fluency_loss
    if allowed is None or not relatives:
        yield from relatives
        return
    model = FrozenCausalModel(base, device, params.precision.inference, params.train_ce.vocabulary)
    texts = sorted({text for source, targets in relatives for text in (source, *targets)})
    families = [texts[first : first + FAMILY] for first in range(0, len(texts), FAMILY)]
    means = chain.from_iterable(model.mean_log_probabilities(families))
    fluency = dict(zip(texts, means, strict=True))
    for source, targets in relatives:
        if kept := [text for text in targets if fluency[source] - fluency[text] <= allowed]:
            yield source, kept
