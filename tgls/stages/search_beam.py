"""Stage 2's search: the generator's beams, and annealing from the best of them."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.guards import Guard
from tgls.guards.applying import permitted
from tgls.models.generator import Decoder, FreeGenerator, Generator, WithStandIns
from tgls.method.searcher import Outcome
from tgls.stages.shards import search_in_shards
from tgls.stages.workers import Job, Search
from tgls.store.forgotten import read_forgotten
from tgls.store.prepared import read_train
from tgls.tasks.assembly import build_searcher
from tgls.tasks.protocol import read_recipe

JUDGED_BEAMS = 8  # With free wording, the judge gives its verdict on the likeliest so many.


def search_beam(
    *,
    round_name: str,
    train: Path,
    lm: Path,
    mined: Path,
    generator: Path,
    forgotten: Path,
    out: Path,
    scratch: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    settings, files = params.search_beam, {"lm": lm, "mined": mined, "generator": generator}
    sources = slice_for_round(read_train(train), round_name, settings.sentences)
    return search_in_shards(
        read_recipe(mined, params).sources(sources),
        Job(__name__, partial(load_search, round_name), params, ["search_beam", "decoding"], files),
        size=settings.shard_size,
        forgotten=read_forgotten(forgotten),
        scratch=scratch,
        out=out,
        device=device,
    )


def load_search(
    round_name: str, *, lm: Path, mined: Path, generator: Path, params: Params, device: torch.device
) -> Search:
    settings, recipe = params.search_beam, read_recipe(mined, params)
    precision = params.precision.inference
    model = Generator(generator, device, precision, params.decoding, *recipe.word_limits())
    searcher = build_searcher(
        causal=lm / "causal",
        masked=lm / "masked",
        mined=mined,
        recipe=recipe,
        params=params,
        schedule=settings,
        round_name=round_name,
        device=device,
        generator=model.model,
    )
    if params.freedom:
        free = WithStandIns(FreeGenerator(model.model, JUDGED_BEAMS))
        return lambda shard: searcher.from_beams(shard, _beams(free, shard), JUDGED_BEAMS)

    def search(shard: Sequence[str]) -> list[Outcome]:
        outcomes = searcher.from_beams(shard, _beams(model, shard))
        if settings.negatives == "all":
            return outcomes
        return [_spare_safe_beams(outcome, searcher.annealer.guards) for outcome in outcomes]

    return search


def _beams(generator: Decoder, sources: Sequence[str]) -> list[list[str]]:
    return [[draft.text for draft in drafts] for drafts in generator.drafts(sources)]


def _spare_safe_beams(outcome: Outcome, guards: Sequence[Guard]) -> Outcome:
    """Takes the beams that pass the guards out of the negatives, since ranking needs them."""
    safe = permitted(guards, outcome.source, outcome.negatives, len(outcome.negatives))
    return outcome._replace(negatives=[text for text in outcome.negatives if text not in safe])


def slice_for_round(sentences: Sequence[str], round_name: str, count: int | None) -> list[str]:
    """A sample that depends on the round's name alone, as DVC's cache assumes."""
    size = min(count or len(sentences), len(sentences))
    return random.Random(round_name).sample(sentences, size)
