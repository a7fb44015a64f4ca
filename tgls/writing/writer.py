"""From sentences to their best rewrites: the generator, then the guards, then the critic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tgls.guards import Guard, refusals
from tgls.guards.critic import CriticGuard
from tgls.models.draft import Draft, Drafter
from tgls.results import Result, Rewrite
from tgls.store.manifest import Attempt
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Pair
from tgls.text.rewording import plain_words


@dataclass(eq=False)
class _Sentence:
    source: str
    seen: set[str] = field(default_factory=set)
    slight: list[Draft] = field(default_factory=list)  # They have passed the guards.
    scores: dict[str, float] = field(default_factory=dict)  # These have passed the critic too.
    refused_by: str | None = None
    reason_to_keep: str | None = None

    def rewrites(self) -> Iterable[Rewrite]:
        """Best first. Of those that differ only in case, marks and contractions, the best."""
        wordings: dict[str, Rewrite] = {}
        for text in sorted(self.scores, key=self.scores.__getitem__, reverse=True):
            wordings.setdefault("".join(plain_words(text)), Rewrite(text, self.scores[text]))
        return wordings.values()

    def needs(self, n: int) -> bool:
        return not self.reason_to_keep and len(list(self.rewrites())) < n

    def result(self, n: int) -> Result:
        if self.scores:
            return Result(self.source, tuple(islice(self.rewrites(), n)))
        return Result(self.source, (), self.reason_to_keep or "no_safe_rewrite", self.refused_by)


Candidates = list[tuple[_Sentence, Draft]]


@dataclass(frozen=True)
class Writer:
    """`likelihood` weighs a candidate's mean log-probability against the user's scorers."""

    generator: Drafter
    attempts: Sequence[Attempt]
    critic: CriticGuard
    likelihood: float
    recipe: Recipe
    slight_changes: bool = True

    def write(self, sources: Sequence[str], n: int, guards: Sequence[Guard]) -> list[Result]:
        """Makes a cheap attempt first, and further ones for the sentences that still need them."""
        sentences = [_Sentence(source) for source in sources]
        for attempt in self.attempts:
            waiting = [s for s in sentences if s.needs(n)]
            reworded: Candidates = []
            for sentence, draft in _guarded(self._propose(waiting, attempt), guards):
                if self.recipe.is_slight(sentence.source, draft.text):
                    sentence.slight.append(draft)
                else:
                    reworded.append((sentence, draft))
            self._judge(reworded, n)
        if self.slight_changes:
            self._judge([(s, draft) for s in sentences if s.needs(1) for draft in s.slight], n)
        return [sentence.result(n) for sentence in sentences]

    def _propose(self, sentences: Sequence[_Sentence], attempt: Attempt) -> Candidates:
        """The beams that are new, and are no copy."""
        inputs = [sentence.source for sentence in sentences]
        beams = self.generator.drafts(inputs, attempt.prompt, attempt.beams) if inputs else []
        found: Candidates = []
        for sentence, drafts in zip(sentences, beams, strict=True):
            source, seen = sentence.source, sentence.seen
            if drafts and not seen:
                sentence.reason_to_keep = self.recipe.reason_to_keep(source, drafts[0].text)
            for draft in () if sentence.reason_to_keep else drafts:
                if draft.text not in seen and not self.recipe.is_copy(source, draft.text):
                    found.append((sentence, draft))
                seen.add(draft.text)
        return found

    def _judge(self, candidates: Candidates, n: int) -> None:
        """The critic is dear, so it sees a sentence's candidates only until `n` have passed."""
        queues = self._queues(candidates)
        while turn := [(s, queue.pop(0)) for s, queue in queues.items() if queue and s.needs(n)]:
            logits = self.critic.logits([Pair(s.source, rewrite.text) for s, rewrite in turn])
            for (sentence, rewrite), logit in zip(turn, logits, strict=True):
                if self.critic.passes(logit):
                    sentence.scores[rewrite.text] = rewrite.score
                else:
                    sentence.refused_by = self.critic.name  # No candidate came further.

    def _queues(self, candidates: Candidates) -> dict[_Sentence, list[Rewrite]]:
        """Each sentence's candidates, best first by their likelihood and the user's scorers."""
        pairs = _pairs(candidates)
        extras = [scorer.log_scores(pairs) for scorer in self.recipe.plugins.scorers if pairs]
        queues: dict[_Sentence, list[Rewrite]] = {}
        for (sentence, draft), *extra in zip(candidates, *extras, strict=True):
            score = self.likelihood * draft.log_probability / draft.tokens + sum(extra)
            queues.setdefault(sentence, []).append(Rewrite(draft.text, score))
        return {s: sorted(own, key=lambda rewrite: -rewrite.score) for s, own in queues.items()}


def _guarded(candidates: Candidates, guards: Sequence[Guard]) -> Candidates:
    kept: Candidates = []
    for (sentence, draft), name in zip(
        candidates, refusals(guards, _pairs(candidates)), strict=True
    ):
        sentence.refused_by = sentence.refused_by or name
        if name is None:
            kept.append((sentence, draft))
    return kept


def _pairs(candidates: Candidates) -> list[Pair]:
    return [Pair(sentence.source, draft.text) for sentence, draft in candidates]
