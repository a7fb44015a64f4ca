"""Formality's scoring models and its judges, which learn from separate sentences (Appendix A)."""

import math
import random
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from tgls.config import Params, TrainParams
from tgls.models.adapting import Tuner
from tgls.models.encoder import Encoder
from tgls.models.formality import FormalityModel, Styled, add_head, formality_loss, joint_loss
from tgls.models.pretrained import locate
from tgls.store.judges import JUDGES_EVERY
from tgls.tasks.formality.rules.roughen import roughen, style_labels

HELD_OUT = 200  # sentences of each corpus, or a quarter of the judges' own if that is fewer


def adapt(
    tuner: Tuner, corpus: Sequence[str], formal: Sequence[str], params: Params
) -> dict[str, list[float]]:
    """The causal model learns from the formal side alone. Only the paper's edits need masking."""
    causal, masked = params.finetune_lm.causal, params.finetune_lm.masked
    fluent = for_scorers(formal)
    sides = for_scorers(corpus)[: masked.sentences], fluent[: masked.sentences]
    labelled = style_labels(*sides, random.Random(params.seed))
    masked_losses = learn_style(tuner, labelled, params, masked, mask=params.paper is not None)
    base, texts = locate(params.models.causal), fluent[: causal.sentences]
    causal_losses = tuner.causal(base, texts, causal, params.models.vocabulary, [*corpus, *fluent])
    return {"causal": causal_losses, "masked": masked_losses}


def train_judges(
    tuner: Tuner, corpus: Sequence[str], formal: Sequence[str], params: Params
) -> dict[str, float]:
    settings, rng = params.train_judges, random.Random(params.seed)
    informal_test, informal = _divide(for_judges(corpus), settings.sentences)
    formal_test, fluent = _divide(for_judges(formal), settings.sentences)
    learn_style(tuner, style_labels(informal, fluent, rng), params, settings, mask=False)
    tuner.causal(locate(params.models.causal), fluent, settings, params.models.vocabulary, fluent)

    judge = FormalityModel.load(tuner.out / "masked", tuner.run.device, "fp32")
    roughened = [roughen(text, rng) for text in formal_test]
    on_formal, on_informal, on_roughened = (
        fmean(log_p >= math.log(0.5) for log_p in judge.log_probabilities(texts))
        for texts in (formal_test, informal_test, roughened)
    )
    return {
        "held_out_accuracy": (on_formal + 1 - on_informal) / 2,
        "same_topic_accuracy": (on_formal + 1 - on_roughened) / 2,
        "held_out_sentences": len(informal_test) + len(formal_test),
    }


def _divide(sentences: Sequence[str], count: int) -> tuple[Sequence[str], Sequence[str]]:
    held_out = min(HELD_OUT, count, len(sentences) // 4)
    return sentences[:held_out], sentences[held_out:][:count]


def learn_style(
    tuner: Tuner,
    labelled: Sequence[tuple[str, float]],
    params: Params,
    schedule: TrainParams,
    *,
    mask: bool,
) -> list[float]:
    """With `mask`, the model learns masked words and formality together."""
    encoder = Encoder(locate(params.models.masked), tuner.run.device)
    add_head(encoder, tuner.run.seed)
    texts, labels = [text for text, _ in labelled], [label for _, label in labelled]
    examples, rng = list(map(Styled, encoder.encode(texts), labels)), random.Random()
    loss = partial(joint_loss, encoder, rng) if mask else partial(formality_loss, encoder)
    return tuner.encoder(encoder, examples, loss, schedule, rng)


def for_judges(sentences: Sequence[str]) -> list[str]:
    """The judges learn from these, and the scoring models from the others."""
    return list(sentences[::JUDGES_EVERY])


def for_scorers(sentences: Sequence[str]) -> list[str]:
    return [text for at, text in enumerate(sentences) if at % JUDGES_EVERY]
