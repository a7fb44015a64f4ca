"""Puts a searcher together from model folders, a recipe and parameters."""

from pathlib import Path

import torch

from tgls.config import AnnealParams, Params, Precision, Pretrained
from tgls.errors import UserError
from tgls.guards.entailment import Entailment, Remembered, build_checks
from tgls.models.causal import FrozenCausalModel
from tgls.models.entailment import EntailmentModel
from tgls.models.masked import MaskedModel
from tgls.models.preflight import check_layers
from tgls.models.pretrained import locate
from tgls.method.anneal import Annealer
from tgls.paper.edits import word_edits
from tgls.search.free.objective import free_objective, load_reader
from tgls.search.free.referee import Referee
from tgls.method.objective import Objective
from tgls.tasks.recipe import Recipe
from tgls.paper.scorers import paraphrase_objective
from tgls.method.searcher import Searcher
from tgls.tasks.protocol import SEARCHING


def entailment_folder(params: Params) -> Path | None:
    """Where the entailment guard's model is, if that guard is on."""
    model = params.models.entailment
    return locate(model) if model and params.guards.min_entailment else None


def encoder_folder(params: Params, masked: Path) -> Path:
    """Where the model is that compares two sentences' words, for free wording."""
    encoder = params.free and params.free.encoder
    return locate(encoder) if isinstance(encoder, Pretrained) else masked


def load_judge(
    folder: Path, min_meaning: float, device: torch.device, precision: Precision
) -> Entailment:
    return Entailment(EntailmentModel(folder, device, precision), min_meaning)


def load_objective(
    causal: Path,
    masked: Path,
    recipe: Recipe,
    params: Params,
    device: torch.device,
    generator: FrozenCausalModel | None = None,
) -> tuple[Objective, MaskedModel]:
    """Also returns the masked model, which the word edits share."""
    precision, settings = params.precision.inference, params.objective
    check_layers(masked, settings)
    fluency = FrozenCausalModel(causal, device, precision, settings.vocabulary)
    encoder = MaskedModel(masked, device, precision)
    if free := params.freedom:
        read = load_reader(encoder_folder(params, masked), device, precision)
        shared = free_objective(fluency, read, free.objective, generator)
    else:
        shared = paraphrase_objective(fluency, encoder, recipe.synonyms, settings)
    lazy = [*shared.lazy, *SEARCHING.of(params).scorers(encoder, masked, params)]
    return Objective([*shared.eager, *recipe.plugins.scorers], lazy), encoder


def build_searcher(
    *,
    causal: Path,
    masked: Path,
    mined: Path | None,
    recipe: Recipe,
    params: Params,
    schedule: AnnealParams,
    round_name: str,
    device: torch.device,
    generator: FrozenCausalModel | None = None,
) -> Searcher:
    """With nothing `mined`, it has only the word edits and the user's own."""
    objective, encoder = load_objective(causal, masked, recipe, params, device, generator)
    phrases = SEARCHING.of(params).edits(recipe, mined, params) if mined else []
    edits = [*word_edits(encoder, params.edits), *phrases, *recipe.plugins.edits]
    if not any(weight for _, weight in edits):
        raise UserError("Every edit has the weight 0.\nRaise one under `edits` in params.yaml.")
    precision, stream = params.precision.inference, f"{params.seed}/{round_name}"
    guards = recipe.search_guards()
    if free := params.freedom:
        annealer = Annealer(objective, edits, guards, schedule, params.search_sa.keep)
        judge = load_judge(locate(free.judge), free.objective.min_meaning, device, precision)
        if generator:
            return Searcher(annealer, [], stream, recipe.is_slight, Referee(judge, free.objective))
        return Searcher(annealer, [Remembered(judge)], stream, recipe.is_slight)
    annealer = Annealer(objective, edits, guards, schedule)
    checks = build_checks(entailment_folder(params), params.guards, device, precision)
    return Searcher(annealer, checks, stream, recipe.is_copy)
