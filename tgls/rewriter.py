"""Inference: beam search, the guards, and a ranking. No annealing."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import get_args

from tgls.config import Precision
from tgls.errors import UserError
from tgls.model_folder import ENTAILMENT, FLUENCY, GENERATOR, read_manifest
from tgls.models.causal import FrozenCausalModel
from tgls.models.device import find_device
from tgls.models.generator import Draft, Generator
from tgls.results import Result, Rewrite
from tgls.search.guarding import build_checks, build_rules, first_permitted, permitted
from tgls.search.guards import Guard
from tgls.search.guards.reading import read
from tgls.search.ranking import score_drafts
from tgls.search.scorers import Fluency
from tgls.stored import read_synonyms
from tgls.text.limits import MAX_TEXT_CHARACTERS, reason_to_skip
from tgls.text.pair import Pair
from tgls.text.sentences import sentence_spans
from tgls.text.words import is_copy

MAX_REWRITES = 64
SENTENCES_AT_ONCE = 512


class Rewriter:
    """A loaded model folder. Get one from `tgls.load`."""

    def __init__(
        self, folder: Path, device: str | None = None, precision: Precision | None = None
    ) -> None:
        if precision not in (None, *get_args(Precision)):
            raise UserError(f'There is no precision "{precision}".\nChoose fp32, bf16 or int8.')
        self._manifest = manifest = read_manifest(folder)
        self._synonyms = read_synonyms(folder)
        where, guards = find_device(device), manifest.guards
        precision = precision or manifest.precision
        grounding = self._synonyms if "content" in guards.rules else None
        decoding = manifest.decoding
        self._generator = Generator(folder / GENERATOR, where, precision, decoding, grounding)
        lm = FrozenCausalModel(folder / FLUENCY, where, precision, decoding.vocabulary)
        self._fluency = Fluency(lm, weight=1.0, per_source_token=True)
        entailment = folder / ENTAILMENT if guards.min_entailment else None
        self._checks = build_checks(entailment, guards, where, precision)

    def rewrite(
        self, texts: Iterable[str], n: int = 1, *, protect: Sequence[str] = ()
    ) -> list[Result]:
        """A result for each text, with up to `n` rewrites. Terms in `protect` stay as they are.

        A text is rewritten sentence by sentence, and whatever lies between them is kept.
        """
        texts, protect = _strings(texts, "texts"), _strings(protect, "protect")
        if not 1 <= n <= MAX_REWRITES:
            raise UserError(f"Cannot give {n} rewrites.\nAsk for 1 to {MAX_REWRITES}.")
        rules = build_rules(self._manifest.guards, self._synonyms, protect)
        spans = [sentence_spans(t) if len(t) <= MAX_TEXT_CHARACTERS else [] for t in texts]
        sentences = dict.fromkeys(
            text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own
        )
        results = {
            sentence: Result(sentence, (), reason_to_skip(sentence)) for sentence in sentences
        }
        wanted = [sentence for sentence, result in results.items() if result.reason is None]
        for first in range(0, len(wanted), SENTENCES_AT_ONCE):
            batch = wanted[first : first + SENTENCES_AT_ONCE]
            results |= zip(batch, self._rewrite_sentences(batch, n, rules), strict=True)
        return [_join(text, own, results) for text, own in zip(texts, spans, strict=True)]

    def _rewrite_sentences(
        self, sources: Sequence[str], n: int, rules: Sequence[Guard]
    ) -> list[Result]:
        beams = self._generator.drafts(sources)
        safe = [_safe(source, own, rules) for source, own in zip(sources, beams, strict=True)]
        families = [[s, *(d.text for d in own)] for s, own in zip(sources, safe, strict=True)]
        found = iter(self._fluency.log_scores([Pair(f[0], text) for f in families for text in f]))
        fluencies = [[next(found) for _ in family] for family in families]
        scores = [
            score_drafts(*row, self._synonyms, self._manifest.ranking)
            for row in zip(sources, beams, safe, fluencies, strict=True)
        ]
        rankings = [_distinct(sorted(own, key=own.__getitem__, reverse=True)) for own in scores]
        chosen = first_permitted(self._checks, sources, rankings, n)
        return [
            Result(
                source,
                tuple(Rewrite(t, own[t]) for t in texts),
                None if texts else "no_safe_rewrite",
            )
            for source, texts, own in zip(sources, chosen, scores, strict=True)
        ]


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings. Put a single one in a list.")
    values = list(values)
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] is {value!r}, not a string.")
    return values


def _safe(source: str, beams: Sequence[Draft], rules: Sequence[Guard]) -> list[Draft]:
    """The beams that the rules allow and that differ from the source."""
    allowed = permitted(rules, source, (beam.text for beam in beams), len(beams))
    return [beam for beam in beams if beam.text in allowed and not is_copy(beam.text, source)]


def _distinct(texts: Sequence[str]) -> list[str]:
    """The first of each set of texts that differ only in case, punctuation and contractions."""
    wordings: dict[str, str] = {}
    for text in texts:
        wordings.setdefault("".join(filter(str.isalnum, "".join(read(text).words))), text)
    return list(wordings.values())


def _join(text: str, spans: Sequence[tuple[int, int]], results: Mapping[str, Result]) -> Result:
    """The k-th rewrite of a text takes each sentence's k-th, or its last when it has fewer."""
    if not spans:
        return Result(text, (), reason_to_skip(text) or "no_sentence")
    parts = [results[text[start:end]] for start, end in spans]
    rewrites = []
    for rank in range(max(len(part.rewrites) for part in parts)):
        pieces, scores, cursor = [], [], 0
        for (start, end), part in zip(spans, parts, strict=True):
            if part.rewrites:
                chosen = part.rewrites[min(rank, len(part.rewrites) - 1)]
                pieces += [text[cursor:start], chosen.text]
                scores.append(chosen.score)
                cursor = end
        rewrites.append(Rewrite("".join(pieces) + text[cursor:], fmean(scores)))
    return Result(text, tuple(rewrites), next((p.reason for p in parts if p.reason), None))
