"""Adapts both pretrained models to the corpus (Appendix A)."""

import random
from functools import partial
from pathlib import Path

import torch

from tgls.config import Params
from tgls.corpus.prepared import read_train
from tgls.models.causal import CausalModel
from tgls.models.encoder import Encoder
from tgls.models.losses import Lesson, cross_entropy_loss, masked_lm_loss
from tgls.models.preflight import check_models
from tgls.models.pretrained import locate, save_model
from tgls.models.training import fit


def finetune_lm(
    *, train: Path, out: Path, params: Params, device: torch.device
) -> dict[str, list[float]]:
    """Returns each model's losses."""
    check_models(params)
    causal_base, masked_base = locate(params.models.causal), locate(params.models.masked)
    sentences = read_train(train)
    causal, masked = params.finetune_lm.causal, params.finetune_lm.masked
    train_model = partial(fit, precision=params.precision.training, seed=params.seed)

    encoder = Encoder("AutoModelForMaskedLM", masked_base, device)
    lm = CausalModel(causal_base, device)

    lm.rank_tokens(sentences)
    lessons = [Lesson([lm.start], [tokens]) for tokens in lm.encode(sentences[: causal.sentences])]
    causal_loss = partial(cross_entropy_loss, lm, lm.commonest(causal.vocabulary))
    causal_losses = train_model(lm.model, lessons, causal_loss, causal, label="finetune_lm causal")
    lm.save(out / "causal")

    encoded = encoder.encode(sentences[: masked.sentences])
    masked_loss = partial(masked_lm_loss, encoder, random.Random(params.seed))
    masked_losses = train_model(
        encoder.model, encoded, masked_loss, masked, label="finetune_lm masked"
    )
    save_model(encoder.model, encoder.tokenizer, out / "masked")
    return {"causal": causal_losses, "masked": masked_losses}
