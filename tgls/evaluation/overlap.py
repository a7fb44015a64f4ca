"""Word overlap with references and with sources, always beside the score of copying."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from tgls.evaluation.intervals import Figure, mean_interval, share_interval
from tgls.text.bleu import tokens
from tgls.text.pair import Example


@dataclass(frozen=True)
class Overlap:
    """BLEU figures run from 0 to 100, shares from 0 to 1."""

    figures: Mapping[str, Figure]
    sentences: Mapping[str, Sequence[float]]
    signature: str

    @property
    def gain(self) -> float | None:
        """Mean iBLEU less that of copying the source; None without references."""
        figure = self.figures.get("gain_over_copy")
        return figure.value if figure else None

    def to_json(self) -> dict[str, Any]:
        figures = {name: figure.to_json() for name, figure in self.figures.items()}
        return {**figures, "rows": len(self.sentences["source_bleu"]), "signature": self.signature}

    def rows(self) -> list[dict[str, float]]:
        """Each sentence's figures, in the order of the examples."""
        return [
            {"row": index + 1}
            | {name: round(values[index], 4) for name, values in self.sentences.items()}
            for index in range(len(self.sentences["source_bleu"]))
        ]


def overlap_scores(
    examples: Sequence[Example], outputs: Sequence[str], *, alpha: float, resamples: int
) -> Overlap:
    """iBLEU is alpha * BLEU(output, references) - (1 - alpha) * BLEU(output, source)."""
    if not examples or len(examples) != len(outputs):
        raise ValueError(f"cannot score {len(outputs)} outputs for {len(examples)} examples")
    sources = [example.source for example in examples]
    sentences = {
        "source_bleu": sentence_bleus(outputs, [(source,) for source in sources]),
        "copy_source_bleu": sentence_bleus(sources, [(source,) for source in sources]),
        "unchanged_share": [
            float(_letters(source) == _letters(output))
            for source, output in zip(sources, outputs, strict=True)
        ],
    }
    if all(example.references for example in examples):
        sentences = _against_references(examples, outputs, sentences, alpha) | sentences
    figures = {name: mean_interval(values, resamples) for name, values in sentences.items()}
    figures["unchanged_share"] = share_interval(sum(sentences["unchanged_share"]), len(outputs))
    figures["diversity"] = _diversity(outputs, resamples)
    figures["source_diversity"] = _diversity(sources, resamples)
    return Overlap(figures, sentences, _signature(examples, alpha))


def sentence_bleus(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    """Sentence BLEU-4 with smoothing method 1, from 0 to 100.

    The score is put together from sacrebleu's counts because none of its own settings gives the
    literature's value for a hypothesis of fewer than four words.
    """
    from sacrebleu.metrics import BLEU  # A run with nothing to do should not wait for it.

    metric = BLEU(tokenize="none", effective_order=True)
    scores = []
    for hypothesis, own in zip(hypotheses, references, strict=True):
        found = metric.sentence_score(_spaced(hypothesis), [_spaced(text) for text in own])
        orders = zip(found.counts, found.totals, strict=True)
        precision = math.prod((count or 0.1) / max(total, 1) for count, total in orders) ** 0.25
        scores.append(100 * found.bp * precision if found.counts[0] else 0.0)
    return scores


def _against_references(
    examples: Sequence[Example],
    outputs: Sequence[str],
    to_source: Mapping[str, list[float]],
    alpha: float,
) -> dict[str, list[float]]:
    references = [example.references for example in examples]
    bleu = sentence_bleus(outputs, references)
    copy_bleu = sentence_bleus([example.source for example in examples], references)
    ibleu = _ibleu(bleu, to_source["source_bleu"], alpha)
    copy_ibleu = _ibleu(copy_bleu, to_source["copy_source_bleu"], alpha)
    return {
        "bleu": bleu,
        "ibleu": ibleu,
        "copy_bleu": copy_bleu,
        "copy_ibleu": copy_ibleu,
        "gain_over_copy": [ours - copy for ours, copy in zip(ibleu, copy_ibleu, strict=True)],
    }


def _ibleu(to_reference: Sequence[float], to_source: Sequence[float], alpha: float) -> list[float]:
    return [alpha * r - (1 - alpha) * s for r, s in zip(to_reference, to_source, strict=True)]


def _diversity(texts: Sequence[str], resamples: int) -> Figure:
    """Distinct bigrams over all bigrams.

    Resampling texts would repeat them and so lower the share. Instead each text is credited with
    1/k of a bigram that occurs k times in the set, and the credits are resampled. The interval is
    approximate, and the share falls as a set grows: compare it only on one set.
    """
    bigrams = [list(pairwise(tokens(text))) for text in texts]
    counts = Counter(chain.from_iterable(bigrams))
    if not counts:
        return Figure(0.0, 0.0, 0.0)
    share, mean_length = len(counts) / counts.total(), counts.total() / len(texts)
    # The delta method turns a ratio of sums into a mean.
    influences = [
        sum(1 / counts[bigram] - share for bigram in own) / mean_length for own in bigrams
    ]
    _, low, high = mean_interval(influences, resamples)
    return Figure(share, max(0.0, share + low), min(1.0, share + high))


def _signature(examples: Sequence[Example], alpha: float) -> str:
    counts = {len(example.references) for example in examples}
    refs = min(counts) if len(counts) == 1 or 0 in counts else "var"
    digest = hashlib.sha256(json.dumps(sorted(examples)).encode()).hexdigest()[:6]
    return f"alpha:{alpha:g}|tok:words|case:lower|refs:{refs}|set:{digest}"


def _spaced(text: str) -> str:
    return " ".join(tokens(text))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
