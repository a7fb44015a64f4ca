"""Puts a searcher and a generator together from model folders, a recipe and parameters."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from tgls.config import AnnealParams, BeamParams, Params, Precision, Pretrained
from tgls.errors import UserError
from tgls.models.causal import FrozenCausalModel
from tgls.models.entailment import EntailmentModel
from tgls.models.generator import Generator
from tgls.models.masked import MaskedModel
from tgls.models.preflight import check_layers
from tgls.models.pretrained import locate
from tgls.models.style import FormalityModel
from tgls.plugins import load_plugins
from tgls.profiles import load_profile
from tgls.search.anneal import Annealer
from tgls.search.edits import Edit, SwapPhrase, word_edits
from tgls.search.formal_edits import ApplyRule, Punctuate
from tgls.search.free.objective import free_objective, load_reader
from tgls.search.free.referee import Referee
from tgls.search.free.swaps import Reword, learn_swaps
from tgls.search.guarding import Entailment, Remembered, build_checks
from tgls.search.objective import Objective
from tgls.search.phrases import PhraseRules
from tgls.search.recipe import Recipe
from tgls.search.scorers import Formality, paraphrase_objective
from tgls.search.searcher import Searcher
from tgls.text.rewording import is_reworded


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
        extra = recipe.plugins.scorers
        return free_objective(fluency, read, free.objective, extra, generator), encoder
    shared = paraphrase_objective(fluency, encoder, recipe.synonyms, settings)
    lazy = list(shared.lazy)
    if params.formality:
        lazy.append(Formality(FormalityModel(encoder.encoder, masked), params.formality.weight))
    return Objective([*shared.eager, *recipe.plugins.scorers], lazy), encoder


def build_searcher(
    *,
    causal: Path,
    masked: Path,
    rules: PhraseRules,
    recipe: Recipe,
    params: Params,
    schedule: AnnealParams,
    round_name: str,
    device: torch.device,
    paraphrases: Iterable[tuple[str, Sequence[str]]] = (),
    generator: FrozenCausalModel | None = None,
) -> Searcher:
    """Close wording swaps phrases by `rules`, and free wording as `paraphrases` do."""
    objective, encoder = load_objective(causal, masked, recipe, params, device, generator)
    phrases: list[tuple[Edit, float]] = [(SwapPhrase(rules), params.edits.phrase)]
    if params.freedom:
        phrases = [(Reword(learn_swaps(paraphrases)), params.edits.phrase)]
    elif recipe.choices and params.formality:
        phrases = [
            (ApplyRule(recipe.choices), params.edits.phrase),
            (Punctuate(), params.formality.punctuation),
        ]
    edits = [*word_edits(encoder, params.edits), *phrases, *recipe.plugins.edits]
    if not any(weight for _, weight in edits):
        raise UserError("Every edit has the weight 0.\nRaise one under `edits` in params.yaml.")
    precision, stream = params.precision.inference, f"{params.seed}/{round_name}"
    if free := params.freedom:
        annealer = Annealer(objective, edits, recipe.own_guards(), schedule, params.search_sa.keep)
        judge = load_judge(locate(free.judge), free.objective.min_meaning, device, precision)
        if generator:
            return Searcher(annealer, [], stream, _is_slight, Referee(judge, free.objective))
        return Searcher(annealer, [Remembered(judge)], stream, _is_slight)
    annealer = Annealer(objective, edits, recipe.guards(), schedule)
    checks = build_checks(entailment_folder(params), params.guards, device, precision)
    return Searcher(annealer, checks, stream, recipe.is_copy)


def _is_slight(source: str, rewrite: str) -> bool:
    return not is_reworded(source, rewrite)


def load_generator(
    folder: Path, recipe: Recipe, device: torch.device, precision: Precision, params: BeamParams
) -> Generator:
    """It is kept to the words that the content guard would allow, if that guard is on."""
    if "content" not in recipe.settings.rules:
        return Generator(folder, device, precision, params)
    if recipe.choices:
        return Generator(folder, device, precision, params, new_words=recipe.new_words)
    return Generator(folder, device, precision, params, recipe.synonyms)


def pretrained_searcher(params: Params, device: torch.device) -> Searcher:
    """Stage 1's search with no corpus: base models, close wording and only the word edits."""
    edits = params.edits
    if params.freedom and not (edits.replace or edits.insert or edits.delete):
        edits = load_profile("cpu", wording="close").edits
    if params.formality:
        raise UserError(
            "Search for formality needs a scorer trained on your two corpora.\n"
            "Train with `tgls run`, then use `tgls rewrite`."
        )
    if not (edits.replace or edits.insert or edits.delete):
        raise UserError(
            "Without a corpus there are no phrase rules, and the other edits are off.\n"
            "Raise edits.replace, edits.insert or edits.delete."
        )
    # Steps meant for phrase rules go to the word edits instead.
    without_phrases = edits.model_copy(update={"phrase": 0.0})
    return build_searcher(
        causal=locate(params.models.causal),
        masked=locate(params.models.masked),
        rules={},
        recipe=Recipe(params.guards, plugins=load_plugins(params.task, params.plugins)),
        params=params.model_copy(update={"edits": without_phrases, "wording": "close"}),
        schedule=params.search_sa,
        round_name="sa",
        device=device,
    )
