"""Puts a searcher together from model folders and parameters."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from tgls.config import AnnealParams, Params
from tgls.errors import UserError
from tgls.models.causal import FrozenCausalModel
from tgls.models.masked import MaskedModel
from tgls.models.preflight import check_layers
from tgls.models.pretrained import locate
from tgls.search.anneal import Annealer
from tgls.search.edits import paraphrase_edits
from tgls.search.guarding import build_checks, build_rules
from tgls.search.phrases import PhraseRules
from tgls.search.scorers import paraphrase_objective
from tgls.search.searcher import Searcher


def entailment_folder(params: Params) -> Path | None:
    """Where the entailment guard's model is, if that guard is on."""
    model = params.models.entailment
    return locate(model) if model and params.guards.min_entailment else None


def load_scoring_models(
    causal: Path, masked: Path, params: Params, device: torch.device
) -> tuple[FrozenCausalModel, MaskedModel]:
    precision, objective = params.precision.inference, params.objective
    check_layers(masked, objective)
    fluency = FrozenCausalModel(causal, device, precision, objective.vocabulary)
    return fluency, MaskedModel(masked, device, precision)


def build_searcher(
    *,
    causal: Path,
    masked: Path,
    rules: PhraseRules,
    synonyms: Mapping[str, Sequence[str]],
    params: Params,
    schedule: AnnealParams,
    round_name: str,
    device: torch.device,
) -> Searcher:
    fluency, encoder = load_scoring_models(causal, masked, params, device)
    annealer = Annealer(
        paraphrase_objective(fluency, encoder, synonyms, params.objective),
        paraphrase_edits(encoder, rules, params.edits),
        build_rules(params.guards, synonyms),
        schedule,
    )
    precision = params.precision.inference
    checks = build_checks(entailment_folder(params), params.guards, device, precision)
    return Searcher(annealer, checks, f"{params.seed}/{round_name}")


def pretrained_searcher(params: Params, device: torch.device) -> Searcher:
    """Stage 1's search with no corpus: base models, and only the word edits."""
    edits = params.edits
    if not (edits.replace or edits.insert or edits.delete):
        raise UserError(
            "Without a corpus there are no phrase rules, and the other edits are off.\n"
            "Raise edits.replace, edits.insert or edits.delete."
        )
    # Steps meant for phrase rules go to the word edits instead.
    word_edits = edits.model_copy(update={"phrase": 0.0})
    return build_searcher(
        causal=locate(params.models.causal),
        masked=locate(params.models.masked),
        rules={},
        synonyms={},
        params=params.model_copy(update={"edits": word_edits}),
        schedule=params.search_sa,
        round_name="sa",
        device=device,
    )
