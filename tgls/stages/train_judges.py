"""Trains the judges of formality and perplexity, on sentences that no scoring model learns from."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import torch

from tgls.config import Params
from tgls.corpus.prepared import for_judges, read_train
from tgls.evaluation.judges import Judges, write_judges
from tgls.models.adapting import Adapter
from tgls.models.pretrained import locate
from tgls.style.roughen import roughen, style_labels

HELD_OUT = 200  # sentences of each corpus, or a quarter of the judges' own if that is fewer


def train_judges(
    *,
    snapshot: Path,
    formal: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    """Other tasks have no such judges, and get a folder that says so."""
    if (settings := params.train_judges) is None:
        write_judges(out, trained=False)
        return {}
    rng = random.Random(params.seed)
    informal_test, informal = _divide(for_judges(read_train(snapshot)), settings.sentences)
    formal_test, fluent = _divide(for_judges(read_train(formal)), settings.sentences)
    precision = params.precision.training
    adapt = Adapter("train_judges", out, checkpoints, precision, params.seed, device)
    labelled = style_labels(informal, fluent, rng)
    adapt.formality(locate(params.models.masked), labelled, settings, mask=False)
    vocabulary = params.finetune_lm.causal.vocabulary
    adapt.causal(locate(params.models.causal), fluent, settings, vocabulary, fluent)
    write_judges(out, trained=True)

    judges = Judges(out, device)
    roughened = [roughen(text, rng) for text in formal_test]
    on_formal, on_informal, on_roughened = (
        fmean(chance >= 0.5 for chance in judges.formality(texts))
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
