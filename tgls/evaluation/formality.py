"""Table 2 of the paper: formality accuracy, corpus BLEU, and their harmonic and geometric means."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from statistics import fmean, geometric_mean, harmonic_mean

from sacrebleu.metrics import BLEU

from tgls.corpus.readers import Example
from tgls.text.bleu import tokens
from tgls.text.tokenised import detokenise

LABELS = {
    "formality": "Formality",
    "corpus_bleu": "Corpus BLEU",
    "h_mean": "H-mean",
    "g_mean": "G-mean",
}


def table_row(
    examples: Sequence[Example], outputs: Sequence[str], chances: Sequence[float]
) -> dict[str, float]:
    """From 0 to 100. `chances` are the judge's, that each output is formal."""
    row = {"formality": 100 * fmean(chance >= 0.5 for chance in chances)}
    if all(example.references for example in examples):
        streams = list(zip_longest(*(map(_spaced, example.references) for example in examples)))
        metric = BLEU(tokenize="none", force=True)
        row["corpus_bleu"] = metric.corpus_score(list(map(_spaced, outputs)), streams).score
        both = list(row.values())
        row |= {"h_mean": harmonic_mean(both), "g_mean": geometric_mean(both) if all(both) else 0.0}
    return row


def summary(figures: Mapping[str, float]) -> list[str]:
    return [
        f"{label:<16}{figures[name]:6.2f}{'':19} copy {figures[f'copy_{name}']:6.2f}"
        f"   rules alone {figures[f'rules_{name}']:6.2f}"
        for name, label in LABELS.items()
        if name in figures
    ]


def _spaced(text: str) -> str:
    return " ".join(tokens(detokenise(text)))
