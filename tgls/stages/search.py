"""The two search stages. Each takes a sample of the corpus, and searches it in shards.

The names are the paper's. By default both decode beams and both anneal: `search_sa` with the
starter, and `search_beam` with the generator that has learned from it.
"""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.errors import UserError
from tgls.method import search as default
from tgls.method.objective import Objective
from tgls.method.search import ScorerFolders
from tgls.method.searcher import Search
from tgls.models.pretrained import locate
from tgls.paper import search as paper
from tgls.stages.shards import search_in_shards
from tgls.stages.workers import Job
from tgls.store.forgotten import read_forgotten
from tgls.store.generators import SERVING, chosen_critic, first_generator
from tgls.store.mined import read_offers
from tgls.store.prepared import read_train
from tgls.tasks.choosing import recipe_of


def search_sa(
    *,
    train: Path,
    lm: Path,
    critic: Path,
    mined: Path,
    forgotten: Path,
    out: Path,
    scratch: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    """The corpus is in the order of its hashes, so its start is a fair sample.

    Sentences that have offers come first, since those teach the most.
    """
    offers, settings = read_offers(mined), params.search_sa
    sources = _sources(read_train(train), mined, params)
    chosen = sorted(sources, key=lambda source: source not in offers)[: settings.sentences]
    files = {"lm": lm, "critic": critic, "mined": mined}
    job = Job("search_sa", partial(load_search, None), params, files)
    return search_in_shards(chosen, job, read_forgotten(forgotten), scratch, out, device)


def search_beam(
    *,
    round_name: str,
    train: Path,
    lm: Path,
    critic: Path,
    mined: Path,
    generator: Path,
    forgotten: Path,
    out: Path,
    scratch: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    texts = sample_for_round(read_train(train), round_name, params.search_beam.sentences)
    files = {"lm": lm, "critic": critic, "mined": mined, "generator": generator}
    job = Job("search_beam", partial(load_search, round_name), params, files)
    sources = _sources(texts, mined, params)
    return search_in_shards(sources, job, read_forgotten(forgotten), scratch, out, device)


def load_search(
    round_name: str | None,
    *,
    lm: Path,
    critic: Path,
    mined: Path,
    generator: Path | None = None,
    params: Params,
    device: torch.device,
) -> Search:
    """With no round and no `generator` it is stage 1's."""
    schedule = params.search_beam if round_name else params.search_sa
    stream = f"{params.seed}/{round_name or 'sa'}"
    rest = _scorers(lm, critic, params), recipe_of(params, mined), params, schedule, stream, device
    if params.paper:
        return paper.load_search(generator, *rest)
    served = generator / SERVING if generator else first_generator(params)
    return default.load_search(served, read_offers(mined), *rest)


def untrained_search(params: Params, device: torch.device) -> Search:
    """Stage 1's search with no corpus, on the models as they come."""
    if params.task == "formality":
        raise UserError(
            "Search for formality needs a scorer trained on your corpora.\n"
            "Use `tgls rewrite starter:formality`, or train with `tgls run`."
        )
    causal = locate(params.models.causal)
    masked = locate(params.models.masked) if params.paper else causal  # Only the paper's reads it.
    scorers = ScorerFolders(causal, masked, chosen_critic(None, params))
    rest = scorers, recipe_of(params), params, params.search_sa, f"{params.seed}/sa", device
    if params.paper:
        return paper.load_search(None, *rest)
    return default.load_search(first_generator(params), {}, *rest)


def load_objective(
    lm: Path, critic: Path, mined: Path, params: Params, device: torch.device
) -> Objective:
    load = paper.load_objective if params.paper else default.load_objective
    return load(_scorers(lm, critic, params), recipe_of(params, mined), params, device)


def _scorers(lm: Path, critic: Path, params: Params) -> ScorerFolders:
    return ScorerFolders(lm / "causal", lm / "masked", chosen_critic(critic, params))


def sample_for_round(sentences: Sequence[str], round_name: str, count: int | None) -> list[str]:
    """A sample that depends on the round's name alone, as DVC's cache assumes."""
    size = min(count or len(sentences), len(sentences))
    return random.Random(round_name).sample(sentences, size)


def _sources(texts: Sequence[str], mined: Path, params: Params) -> list[str]:
    """The paper's generator reads tidied text."""
    recipe = recipe_of(params, mined)
    sources = recipe.sources(texts)
    return recipe.sources(map(recipe.tidy, sources)) if params.paper else sources
