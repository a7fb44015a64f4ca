"""The paper's two searches: from the source, and from the generator's beams."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from tgls.config import Params, SearchParams
from tgls.errors import UserError
from tgls.method.anneal import Annealer
from tgls.method.edits import ApplyRule
from tgls.method.objective import Objective, Scorer
from tgls.method.scorers import Fluency, Formality
from tgls.method.search import ScorerFolders
from tgls.method.searcher import Outcome, Search, Searcher
from tgls.models.draft import Drafter
from tgls.models.formality import FormalityModel
from tgls.models.preflight import check_layers
from tgls.paper.causal import LoadedGenerator, load_fluency_model
from tgls.paper.edits import word_edits
from tgls.paper.glance import Glance
from tgls.paper.masked import MaskedModel
from tgls.paper.scorers import Difference, masked_semantics
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.recipe import Recipe


def load_objective(
    folders: ScorerFolders, recipe: Recipe, params: Params, device: torch.device
) -> Objective:
    return _load(folders, recipe, params, device)[0]


def load_search(
    generator: Path | None,
    folders: ScorerFolders,
    recipe: Recipe,
    params: Params,
    schedule: SearchParams,
    stream: str,
    device: torch.device,
) -> Search:
    """With no `generator` it is stage 1's."""
    paper = params.paper
    assert paper
    objective, fluency, masked = _load(folders, recipe, params, device)
    edits = [*word_edits(masked, paper.edits), *recipe.plugins.edits]
    if isinstance(recipe, FormalRecipe):
        edits.append((ApplyRule(recipe.choices), paper.edits.phrase))
    if not any(weight for _, weight in edits):
        raise UserError("Every edit has the weight 0.\nRaise one under paper.edits in params.yaml.")
    glance = partial(Glance, objective.eager, fluency, paper.glance) if paper.glance else None
    annealer = Annealer(objective, edits, recipe.own_guards(), schedule, glance)
    searcher = Searcher(annealer, [], recipe.is_copy, schedule.keep, stream)
    if generator is None:
        return lambda sources: searcher.search(sources, [()] * len(sources))
    model = LoadedGenerator(generator, device, params.precision.inference)
    return partial(_from_beams, searcher, model, paper.beams)


def _from_beams(
    searcher: Searcher, generator: Drafter, count: int, sources: Sequence[str]
) -> list[Outcome]:
    """The best sentence is the positive, and every other beam a negative."""
    beams = [[draft.text for draft in own] for own in generator.drafts(sources, "close", count)]
    starts = [
        [beam for beam in own if not searcher.is_slight(source, beam)]
        for source, own in zip(sources, beams, strict=True)
    ]
    return [
        outcome._replace(negatives=[beam for beam in own if beam not in outcome.positives])
        for outcome, own in zip(searcher.search(sources, starts), beams, strict=True)
    ]


def _load(
    folders: ScorerFolders, recipe: Recipe, params: Params, device: torch.device
) -> tuple[Objective, Fluency, MaskedModel]:
    """Eq. 1, and the parts of it that the glance and the word edits share."""
    assert params.paper
    precision, weights = params.precision.inference, params.paper.objective
    check_layers(folders.masked, weights)
    lm = load_fluency_model(folders.causal, device, precision, params.models.vocabulary)
    fluency = Fluency(lm, weights.fluency, is_joint=weights.fluency_length == "source")
    masked = MaskedModel(folders.masked, device, precision)
    eager: list[Scorer] = [Difference(weights.difference)] if weights.difference else []
    lazy: list[Scorer] = []
    if weights.keywords or weights.sentence:
        lazy.append(masked_semantics(masked, weights))
    if isinstance(recipe, FormalRecipe):
        lazy.append(Formality(FormalityModel(masked.encoder), weights.formality))
    return Objective([*eager, fluency, *recipe.plugins.scorers], lazy), fluency, masked
