"""Adapts both pretrained models to the corpus (Appendix A)."""

import random
from pathlib import Path

import torch

from tgls.config import Params
from tgls.corpus.prepared import for_scorers, read_train
from tgls.models.adapting import Adapter
from tgls.models.preflight import check_models
from tgls.models.pretrained import locate
from tgls.style.roughen import style_labels


def finetune_lm(
    *,
    snapshot: Path,
    formal: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> dict[str, list[float]]:
    """Returns each model's losses. For formality, GPT-2 learns from the formal side alone."""
    check_models(params)
    causal_base, masked_base = locate(params.models.causal), locate(params.models.masked)
    causal, masked = params.finetune_lm.causal, params.finetune_lm.masked
    adapt = Adapter("finetune_lm", out, checkpoints, params.precision.training, params.seed, device)
    sentences = read_train(snapshot)
    if params.formality:
        fluent = for_scorers(read_train(formal))
        sides = for_scorers(sentences)[: masked.sentences], fluent[: masked.sentences]
        labelled = style_labels(*sides, random.Random(params.seed))
        masked_losses = adapt.formality(masked_base, labelled, masked, mask=True)
        corpus = [*sentences, *fluent]
    else:
        fluent = corpus = sentences
        masked_losses = adapt.masked(masked_base, sentences[: masked.sentences], masked)
    lessons = fluent[: causal.sentences]
    causal_losses = adapt.causal(causal_base, lessons, causal, causal.vocabulary, corpus)
    return {"causal": causal_losses, "masked": masked_losses}
