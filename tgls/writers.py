"""From single sentences to their best rewrites: beam search, the guards, and a ranking."""

import math
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import torch

from tgls.config import Precision, Wording
from tgls.manifest import ENCODER, ENTAILMENT, FLUENCY, GENERATOR, JUDGE, Manifest
from tgls.models.causal import FrozenCausalModel
from tgls.models.generator import Draft, Drafter, FreeGenerator, WithStandIns
from tgls.results import Rewrite
from tgls.search.assembly import load_generator, load_judge
from tgls.search.free.objective import free_objective, load_reader
from tgls.search.free.referee import Referee
from tgls.search.free.vocabulary import word_stems
from tgls.search.guarding import build_checks, first_permitted, permitted
from tgls.search.guards import Guard
from tgls.search.guards.reading import read
from tgls.search.objective import Objective, Scorer, total
from tgls.search.ranking import score_drafts
from tgls.search.recipe import Recipe
from tgls.search.scorers import Fluency
from tgls.text.pair import Pair
from tgls.text.rewording import is_reworded

Rewrites = tuple[Rewrite, ...]  # best first

SURE = math.log(0.8)  # A generator is this sure of a beam that it was taught, as a user's pair is.
SURE_GAIN = 0.1  # Such a beam reaches the judge, however strange its words are to the corpus.

# A sentence with this many words outside the vocabulary is unlike the corpus. Most of its free
# rewrites that gain less than this are garbled, so close wording serves it better.
STRANGE_WORDS, STRANGE_GAIN = 2, 1.25


class Writer(Protocol):
    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        """Up to `n` safe rewrites of each sentence."""


def load_writers(
    folder: Path,
    manifest: Manifest,
    recipe: Recipe,
    scorers: Sequence[Scorer],
    device: torch.device,
    precision: Precision,
) -> dict[Wording, Writer]:
    """One for each wording that the model has. They share its weights."""
    guards, decoding = manifest.guards, manifest.decoding
    generator = load_generator(folder / GENERATOR, recipe, device, precision, decoding)
    lm = FrozenCausalModel(folder / FLUENCY, device, precision, decoding.vocabulary)
    entailment = folder / ENTAILMENT if guards.min_entailment else None
    checks = build_checks(entailment, guards, device, precision)
    if manifest.free is None:
        return {"close": CloseWriter(generator, lm, scorers, checks, recipe, manifest)}
    close = CloseWriter(WithStandIns(generator), lm, scorers, checks, recipe.close(), manifest)
    reader = load_reader(folder / ENCODER, device, precision)
    judge = load_judge(folder / JUDGE, manifest.free.min_meaning, device, precision)
    free = FreeWriter(
        WithStandIns(FreeGenerator(generator.model, decoding.beams)),
        free_objective(lm, reader, manifest.free, scorers, generator.model),
        Referee(judge, manifest.free),
        checks,
        recipe,
        close,
    )
    return {"close": close, "free": free}


class CloseWriter:
    """Keeps the source's content words."""

    def __init__(
        self,
        generator: Drafter,
        lm: FrozenCausalModel,
        scorers: Sequence[Scorer],
        checks: Sequence[Guard],
        recipe: Recipe,
        manifest: Manifest,
    ) -> None:
        self._generator, self._scorers, self._checks = generator, scorers, checks
        self._fluency = Fluency(lm, weight=1.0, per_source_token=True)
        self._recipe, self._manifest = recipe, manifest

    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        beams, rules = self._generator.drafts(sources), self._recipe.guards(protect)
        safe = [self._safe(*row, rules) for row in zip(sources, beams, strict=True)]
        families = [[s, *(d.text for d in own)] for s, own in zip(sources, safe, strict=True)]
        pairs = [Pair(family[0], text) for family in families for text in family]
        fluencies = dict(zip(pairs, self._fluency.log_scores(pairs), strict=True))
        extra = dict(zip(pairs, total(self._scorers, pairs), strict=True))
        scores = []
        for family, every, drafts in zip(families, beams, safe, strict=True):
            source, own = family[0], [fluencies[Pair(family[0], text)] for text in family]
            found = score_drafts(
                source, every, drafts, own, self._recipe.synonyms, self._manifest.ranking
            )
            base = extra[Pair(source, source)]
            scores.append({t: score + extra[Pair(source, t)] - base for t, score in found.items()})
        return _best(self._checks, sources, scores, n)

    def _safe(self, source: str, beams: Sequence[Draft], rules: Sequence[Guard]) -> list[Draft]:
        """The beams that the rules allow. A copy is among them only where it may be the best."""
        allowed = permitted(rules, source, (beam.text for beam in beams), len(beams))
        safe = [b for b in beams if b.text in allowed and not self._recipe.is_copy(source, b.text)]
        if self._manifest.formality and safe:
            safe.append(
                next((b for b in beams if b.text == source), beams[-1])._replace(text=source)
            )
        return safe


class FreeWriter:
    """Ranks by the objective that search used.

    Slighter changes are offered only where no rewording beats the source, and then `close` writes.
    """

    def __init__(
        self,
        generator: Drafter,
        objective: Objective,
        referee: Referee,
        checks: Sequence[Guard],
        recipe: Recipe,
        close: CloseWriter,
    ) -> None:
        self._generator, self._objective, self._checks = generator, objective, checks
        self._referee, self._recipe, self._close = referee, recipe, close

    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        rules, safe = self._recipe.own_guards(protect), {}
        sure: set[Pair] = set()
        for source, beams in zip(sources, self._generator.drafts(sources), strict=True):
            changed = (beam.text for beam in beams if not self._recipe.is_copy(source, beam.text))
            safe[source] = permitted(rules, source, changed, len(beams))
            sure |= {Pair(source, beam.text) for beam in beams if beam.log_probability > SURE}
        best: dict[str, Rewrites] = {}
        left = list(safe)
        for reworded in (True, False):
            families = {s: [t for t in safe[s] if is_reworded(s, t) == reworded] for s in left}
            settled = self._referee.settle(left, self._gains(families, sure))
            gains = [self._trusted(*row, sure) for row in zip(left, settled, strict=True)]
            best |= zip(left, _best(self._checks, left, gains, n), strict=True)
            left = [source for source in left if not best[source]]
        best |= zip(left, self._close.write(left, n, protect), strict=True)
        return [best[source] for source in sources]

    def _gains(
        self, families: Mapping[str, Sequence[str]], sure: Container[Pair]
    ) -> list[dict[str, float]]:
        """Each text's score less its source's."""
        pairs = [Pair(source, text) for source, own in families.items() for text in (source, *own)]
        found = dict(zip(pairs, self._objective.log_scores(pairs), strict=True))

        def gain(source: str, text: str) -> float:
            least = SURE_GAIN if text != source and Pair(source, text) in sure else -math.inf
            return max(least, found[Pair(source, text)] - found[Pair(source, source)])

        return [{t: gain(source, t) for t in (source, *own)} for source, own in families.items()]

    def _trusted(
        self, source: str, gains: Mapping[str, float], sure: Container[Pair]
    ) -> Mapping[str, float]:
        if len(word_stems(source).difference(self._recipe.vocabulary or ())) < STRANGE_WORDS:
            return gains
        return {t: g for t, g in gains.items() if g >= STRANGE_GAIN or Pair(source, t) in sure}


def _best(
    checks: Sequence[Guard], sources: Sequence[str], scores: Sequence[Mapping[str, float]], n: int
) -> list[Rewrites]:
    chosen = first_permitted(checks, sources, list(map(_ranking, sources, scores)), n)
    return [
        tuple(Rewrite(text, own[text]) for text in texts)
        for texts, own in zip(chosen, scores, strict=True)
    ]


def _ranking(source: str, scores: Mapping[str, float]) -> list[str]:
    """Best first, and only those that beat the source where it competes."""
    ranking = sorted(scores, key=scores.__getitem__, reverse=True)
    return _distinct(ranking[: ranking.index(source)] if source in scores else ranking)


def _distinct(texts: Sequence[str]) -> list[str]:
    """The first of each set of texts that differ only in case, punctuation and contractions."""
    wordings: dict[str, str] = {}
    for text in texts:
        wordings.setdefault("".join(filter(str.isalnum, "".join(read(text).words))), text)
    return list(wordings.values())
