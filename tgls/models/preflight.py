"""Finds every base model before the first long stage, so that a mistake costs no training."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from tgls.config import PaperObjectiveParams, Params
from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.chat import read_frame
from tgls.models.networks import DECODERS, read_config, require_family
from tgls.models.pretrained import locate
from tgls.settings import Pretrained
from tgls.text.prompt import Prompt


def check_models(params: Params) -> None:
    """Downloads what is missing, and checks each model's kind without loading weights."""
    models, is_formality = params.models, params.task == "formality"
    require_family(locate(models.causal), DECODERS)
    if params.paper or is_formality:
        require_family(locate(models.masked), ["roberta"])
    elif params.mine.neighbours:
        require_family(locate(models.encoder), ["bert"])
    if params.paper:
        check_layers(locate(models.masked), params.paper.objective)
        if is_formality and params.paper.rule_trials:
            entailment_label(locate(params.paper.entailment))
    else:
        for model in filter(None, (models.generator, params.student)):
            require_family(locate(model), ["t5"])
    if params.evaluate.judge:
        entailment_label(locate(params.evaluate.judge))
    if (teacher := params.teaching) and not teacher.url:
        check_teacher(locate(Pretrained(name=teacher.name, revision=teacher.revision)))


def check_causal(params: Params) -> None:
    """Loads the causal model. The paper's becomes the generator, so it must convert too."""
    base = locate(params.models.causal)
    if not params.paper:
        CausalModel(base, torch.device("cpu"))
        return
    from tgls.models.export import export_causal_generator  # brings in the converters

    with TemporaryDirectory(prefix="tgls-generator-") as scratch:
        export_causal_generator(base, Path(scratch), None)


def check_teacher(folder: Path) -> None:
    read_frame(Prompt("Reword.", "Reword this:", {"Hello.": "Hi."}), folder)


def check_layers(masked: Path, params: PaperObjectiveParams) -> None:
    depth = read_config(masked).get("num_hidden_layers", 12)
    if max(params.keyword_layer, params.sentence_layer) > depth:
        raise UserError(
            f"The masked model has only {depth} layers.\n"
            "Lower keyword_layer and sentence_layer under paper.objective in params.yaml."
        )


def entailment_label(folder: Path) -> int:
    labels = read_config(folder).get("id2label", {})
    for index, name in labels.items():
        if name.lower() == "entailment":
            return int(index)
    raise UserError(
        f'The model in {folder} has no label "entailment".\n'
        "Name a natural language inference model in params.yaml."
    )
