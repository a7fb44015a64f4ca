"""From single sentences to their best rewrites: beam search, the guards, and a ranking."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import torch

from tgls.config import Precision
from tgls.guards import Guard
from tgls.guards.applying import Entailment, first_permitted, permitted
from tgls.guards.reading import read
from tgls.models.causal import FrozenCausalModel
from tgls.models.entailment import EntailmentModel
from tgls.models.generator import Draft, Generator, WithStandIns
from tgls.results import Rewrite
from tgls.search.objective import total
from tgls.search.ranking import heeds_fluency, score_drafts
from tgls.search.recipe import Recipe
from tgls.search.scorers import Fluency, Opening
from tgls.store.manifest import ENTAILMENT, FLUENCY, GENERATOR, Manifest
from tgls.tasks.assembly import load_generator
from tgls.text.pair import Pair

Rewrites = tuple[Rewrite, ...]  # best first


class Writer(Protocol):
    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        """Up to `n` safe rewrites of each sentence."""

    def needless(self, sentences: Iterable[str], protect: Sequence[str]) -> dict[str, str]:
        """The sentences that are already what the task wants, each with the reason to report."""
        return {}


class Models(NamedTuple):
    """What every model folder holds."""

    generator: Generator
    lm: FrozenCausalModel
    entailment: EntailmentModel | None  # In free wording, it is the judge.


def load_models(
    folder: Path, manifest: Manifest, recipe: Recipe, device: torch.device, precision: Precision
) -> Models:
    decoding, entails = manifest.decoding, manifest.free or manifest.guards.min_entailment
    return Models(
        load_generator(folder / GENERATOR, recipe, device, precision, decoding),
        FrozenCausalModel(folder / FLUENCY, device, precision, decoding.vocabulary),
        EntailmentModel(folder / ENTAILMENT, device, precision) if entails else None,
    )


class CloseWriter(Writer):
    """Keeps the source's content words."""

    def __init__(self, models: Models, recipe: Recipe, manifest: Manifest) -> None:
        self._generator = WithStandIns(models.generator) if manifest.free else models.generator
        self._ranking, least = manifest.ranking, manifest.guards.min_entailment
        self._checks = [Entailment(models.entailment, least)] if models.entailment and least else []
        fluency = Fluency(models.lm, weight=1.0, per_source_token=True)
        self._fluency = [fluency] if heeds_fluency(manifest.ranking) else []
        self._recipe, self._scorers = recipe, list(recipe.plugins.scorers)
        if weight := manifest.ranking.opening:
            self._scorers.append(Opening(models.lm, weight))

    def write(
        self, sources: Sequence[str], n: int, protect: Sequence[str], width: int | None = None
    ) -> list[Rewrites]:
        beams, rules = self._generator.drafts(sources, width), self._recipe.guards(protect)
        safe = [self._safe(*row, rules) for row in zip(sources, beams, strict=True)]
        families = [[s, *(d.text for d in own)] for s, own in zip(sources, safe, strict=True)]
        pairs = [Pair(family[0], text) for family in families for text in family]
        fluencies = dict(zip(pairs, total(self._fluency, pairs), strict=True))
        extra = dict(zip(pairs, total(self._scorers, pairs), strict=True))
        scores = []
        for family, every, drafts in zip(families, beams, safe, strict=True):
            source, own = family[0], [fluencies[Pair(family[0], text)] for text in family]
            found = score_drafts(source, every, drafts, own, self._recipe.synonyms, self._ranking)
            base = extra[Pair(source, source)]
            scores.append({t: score + extra[Pair(source, t)] - base for t, score in found.items()})
        chosen = first_permitted(self._checks, sources, list(map(_ahead, sources, scores)), n)
        return [
            tuple(Rewrite(text, own[text]) for text in texts)
            for texts, own in zip(chosen, scores, strict=True)
        ]

    def _safe(self, source: str, beams: Sequence[Draft], rules: Sequence[Guard]) -> list[Draft]:
        """The beams that the rules allow, less any copy."""
        allowed = permitted(rules, source, (beam.text for beam in beams), len(beams))
        return [b for b in beams if b.text in allowed and not self._recipe.is_copy(source, b.text)]


def ranking(scores: Mapping[str, float]) -> list[str]:
    """Best first. Of texts that differ only in case, marks and contractions, it keeps the best."""
    wordings: dict[str, str] = {}
    for text in sorted(scores, key=scores.__getitem__, reverse=True):
        wordings.setdefault("".join(filter(str.isalnum, "".join(read(text).words))), text)
    return list(wordings.values())


def _ahead(source: str, scores: Mapping[str, float]) -> list[str]:
    """Only those that beat the source, where it competes."""
    least = scores.get(source, -math.inf)
    return ranking({t: score for t, score in scores.items() if score >= least and t != source})
