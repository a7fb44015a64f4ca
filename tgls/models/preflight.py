"""Finds every base model before the first long stage, so that a mistake costs no training."""

import json
from pathlib import Path

from tgls.config import ObjectiveParams, Params, Pretrained
from tgls.errors import UserError
from tgls.models.pretrained import locate


def check_models(params: Params) -> None:
    """Downloads what is missing, and loads no weights."""
    check_layers(locate(params.models.masked), params.objective)
    models = [params.models.causal, params.models.entailment, params.evaluate.judge]
    free = params.freedom
    for model in (*models, *((free.encoder, free.judge, free.served.judge) if free else ())):
        if isinstance(model, Pretrained):
            locate(model)
    if (teacher := params.teaching) and not teacher.url:
        locate(Pretrained(name=teacher.name, revision=teacher.revision))


def check_layers(masked: Path, params: ObjectiveParams) -> None:
    try:
        depth = json.loads((masked / "config.json").read_bytes())["num_hidden_layers"]
    except (OSError, ValueError, KeyError):
        return  # Loading the model says what is wrong with it.
    if max(params.keyword_layer, params.sentence_layer) > depth:
        raise UserError(
            f"The masked model has only {depth} layers.\n"
            "Lower objective.keyword_layer and objective.sentence_layer in params.yaml."
        )
