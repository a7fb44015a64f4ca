"""Stage 1's search: anneals each source into pseudo-references."""

from collections.abc import Container, Sequence
from pathlib import Path

import torch

from tgls.config import FirstSearchParams, Params
from tgls.stages.shards import search_in_shards
from tgls.stages.workers import Job, Search
from tgls.store.forgotten import read_forgotten
from tgls.store.mined import read_starts
from tgls.store.prepared import read_train
from tgls.tasks.assembly import build_searcher
from tgls.tasks.protocol import read_recipe


def search_sa(
    *,
    train: Path,
    lm: Path,
    mined: Path,
    forgotten: Path,
    out: Path,
    scratch: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    settings, neighbours = params.search_sa, read_starts(mined, params)
    texts, recipe = read_train(train), read_recipe(mined, params)
    if params.freedom:  # Its starting points belong to single sentences, and not to whole texts.
        sources = choose_sources(recipe.sources(texts), neighbours, settings)
    else:
        sources = recipe.sources(choose_sources(texts, neighbours, settings))
    return search_in_shards(
        sources,
        Job(__name__, load_search, params, ["search_sa"], {"lm": lm, "mined": mined}),
        size=settings.shard_size,
        forgotten=read_forgotten(forgotten),
        scratch=scratch,
        out=out,
        device=device,
    )


def load_search(*, lm: Path, mined: Path, params: Params, device: torch.device) -> Search:
    neighbours = read_starts(mined, params)
    searcher = build_searcher(
        causal=lm / "causal",
        masked=lm / "masked",
        mined=mined,
        recipe=read_recipe(mined, params),
        params=params,
        schedule=params.search_sa,
        round_name="sa",
        device=device,
    )
    return lambda shard: searcher.from_sources(shard, neighbours, params.search_sa.keep)


def choose_sources(
    sentences: Sequence[str], with_neighbours: Container[str], params: FirstSearchParams
) -> list[str]:
    """Spends a share of the budget on sentences that have neighbours, which teach the most."""
    budget = params.sentences or len(sentences)
    favoured = [sentence for sentence in sentences if sentence in with_neighbours]
    chosen = set(favoured[: round(budget * params.neighbour_share)])
    chosen.update([s for s in sentences if s not in chosen][: budget - len(chosen)])
    return [sentence for sentence in sentences if sentence in chosen]
