"""Finds every base model before the first long stage, so that a mistake costs no training."""

import json
from pathlib import Path

from tgls.config import ObjectiveParams, Params, Pretrained
from tgls.errors import UserError
from tgls.models.entailment import entailment_label
from tgls.models.networks import CLASSIFIERS, DECODERS, require_family
from tgls.models.networks.files import opening, read_config
from tgls.models.pretrained import locate
from tgls.text.prompt import Prompt


def check_models(params: Params) -> None:
    """Downloads what is missing, and checks each model's kind without loading weights."""
    require_family(locate(params.models.causal), DECODERS)
    require_family(masked := locate(params.models.masked), ["roberta"])
    check_layers(masked, params.objective)
    judges = [params.models.entailment]
    if free := params.freedom:
        judges.append(free.judge)
        if isinstance(free.encoder, Pretrained):
            require_family(locate(free.encoder), ["bert"])
    for folder in map(locate, filter(None, judges)):
        require_family(folder, CLASSIFIERS)
    for folder in map(locate, filter(None, [*judges, params.evaluate.judge])):
        with opening(folder):
            entailment_label(read_config(folder).get("id2label", {}), folder)
    if (teacher := params.teaching) and not teacher.url:
        check_teacher(locate(Pretrained(name=teacher.name, revision=teacher.revision)))


def check_teacher(folder: Path) -> None:
    from tgls.models.chat import read_frame  # brings in transformers

    require_family(folder, DECODERS)
    read_frame(Prompt("Reword.", "Reword this:", {"Hello.": "Hi."}), folder)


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
