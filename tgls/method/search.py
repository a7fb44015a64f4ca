"""The search of both stages: from the generator's beams and the offers, by grafts, to Eq. 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from tgls.config import Params, SearchParams
from tgls.guards import refusals
from tgls.guards.critic import CriticGuard
from tgls.method.anneal import Annealer
from tgls.method.edits import ApplyRule, Edit, Graft
from tgls.method.objective import Objective
from tgls.method.scorers import Fluency, Formality, Rewording, Soundness
from tgls.method.searcher import Outcome, Search, Searcher
from tgls.models.causal import FrozenCausalModel
from tgls.models.critic import Critic
from tgls.models.draft import Drafter
from tgls.models.formality import FormalityModel
from tgls.models.seq2seq import Seq2Seq
from tgls.store.manifest import Attempt
from tgls.store.starter import attempts_of
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Pair


class ScorerFolders(NamedTuple):
    """The folders of the objective's models."""

    causal: Path
    masked: Path
    critic: Path | None


def load_objective(
    folders: ScorerFolders, recipe: Recipe, params: Params, device: torch.device
) -> Objective:
    """Eq. 1: fluency, times rewording or formality, times soundness."""
    weights, precision = params.objective, params.precision.inference
    lm = FrozenCausalModel(folders.causal, device, precision, params.models.vocabulary)
    goal: Rewording | Formality = Rewording(recipe.is_slight, weights.rewording)
    if isinstance(recipe, FormalRecipe):
        goal = Formality(FormalityModel.load(folders.masked, device, precision), weights.formality)
    critic = CriticGuard(Critic(folders.critic) if folders.critic else None, weights.threshold)
    return Objective(
        eager=[Fluency(lm, weights.fluency), goal, *recipe.plugins.scorers],
        lazy=[Soundness(critic, weights.soundness)],
    )


def load_search(
    generator: Path,
    offers: Mapping[str, Sequence[str]],
    folders: ScorerFolders,
    recipe: Recipe,
    params: Params,
    schedule: SearchParams,
    stream: str,
    device: torch.device,
) -> Search:
    objective = load_objective(folders, recipe, params, device)
    (soundness,) = objective.lazy
    assert isinstance(soundness, Soundness)
    edits: list[tuple[Edit, float]] = [(Graft(), 1.0), *recipe.plugins.edits]
    if isinstance(recipe, FormalRecipe):
        edits.append((ApplyRule(recipe.choices), 1.0))
    annealer = Annealer(objective, edits, recipe.own_guards(), schedule)
    return _FromBeams(
        Seq2Seq(generator, "cpu", "int8"),
        _broadened(attempts_of(params.task)[params.wording], schedule.breadth),
        offers,
        Searcher(annealer, [soundness], recipe.is_slight, schedule.keep, stream),
        soundness,
        recipe,
    )


def _broadened(attempts: Sequence[Attempt], breadth: int) -> list[Attempt]:
    """Only each prompt's last one grows, so that formality's first beam is the one it serves."""
    last = {attempt.prompt: attempt for attempt in attempts}.values()
    return [
        Attempt(prompt=one.prompt, beams=one.beams * breadth) if one in last else one
        for one in attempts
    ]


@dataclass(frozen=True)
class _FromBeams:
    generator: Drafter
    attempts: Sequence[Attempt]
    offers: Mapping[str, Sequence[str]]
    searcher: Searcher
    soundness: Soundness
    recipe: Recipe

    def __call__(self, sources: Sequence[str]) -> list[Outcome]:
        self.soundness.known.clear()
        beams = self._beams(sources)
        starts = [
            [text for text in (*own, *self.offers.get(source, ())) if text != source]
            for source, own in zip(sources, beams, strict=True)
        ]
        return [
            self._settled(outcome, own)
            for outcome, own in zip(self.searcher.search(sources, starts), beams, strict=True)
        ]

    def _beams(self, sources: Sequence[str]) -> list[list[str]]:
        """What the generator writes in all its attempts, the likeliest of the first one first."""
        found = [self.generator.drafts(sources, one.prompt, one.beams) for one in self.attempts]
        return [
            list(dict.fromkeys(draft.text for drafts in own for draft in drafts))
            for own in zip(*found, strict=True)
        ]

    def _settled(self, outcome: Outcome, beams: Sequence[str]) -> Outcome:
        """A source that the model would leave alone, as it does formal text, teaches nothing."""
        if beams and self.recipe.reason_to_keep(outcome.source, beams[0]):
            return outcome._replace(positives=[], scores=[], path=[])
        return outcome._replace(negatives=self._wrong(outcome, beams))

    def _wrong(self, outcome: Outcome, beams: Sequence[str]) -> list[str]:
        """The beams that break a guard, or that the critic takes to be likelier wrong than right.

        The paper has every other beam as a negative, but most of a primed generator's are right.
        """
        source = outcome.source
        pairs = [Pair(source, text) for text in beams if text not in (source, *outcome.positives)]
        broken = refusals(self.searcher.annealer.guards, pairs)
        return [
            pair.candidate
            for pair, guard in zip(pairs, broken, strict=True)
            if guard or self.soundness.logits([pair])[0] < 0
        ]
