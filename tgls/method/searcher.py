"""The two searches of Algorithm 1: from the source, and from the generator's beams."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tgls.guards import Guard
from tgls.guards.applying import first_permitted
from tgls.method.anneal import Annealer, Chain
from tgls.search.free.referee import Referee
from tgls.text.words import is_copy


class Outcome(NamedTuple):
    source: str
    source_score: float
    positives: list[str]  # best first; none when nothing safe beats the source
    scores: list[float]
    negatives: list[str]
    proposed: int
    accepted: int
    path: Sequence[tuple[str, str, float]] = ()  # edit, sentence and score, up to the best positive

    @property
    def text(self) -> str:
        """The best sentence found, which may be the source."""
        return self.positives[0] if self.positives else self.source


@dataclass(frozen=True)
class Searcher:
    """`checks` are guards too dear for every step. They see only sentences about to be kept."""

    annealer: Annealer
    checks: Sequence[Guard]
    stream: str  # With the source, it seeds a chain, so sharding does not change the draws.
    is_copy: Callable[[str, str], bool] = is_copy
    referee: Referee | None = None

    def from_sources(
        self, sources: Sequence[str], neighbours: Mapping[str, Sequence[str]], keep: int
    ) -> list[Outcome]:
        return self._search(sources, [neighbours.get(source, ()) for source in sources], keep)

    def from_beams(
        self, sources: Sequence[str], beams: Sequence[Sequence[str]], keep: int = 1
    ) -> list[Outcome]:
        """The best `keep` safe sentences are the positives, and every other beam a negative."""
        starts = [
            [beam for beam in own if not self.is_copy(source, beam)]
            for source, own in zip(sources, beams, strict=True)
        ]
        return [
            outcome._replace(negatives=[beam for beam in own if beam not in outcome.positives])
            for outcome, own in zip(self._search(sources, starts, keep), beams, strict=True)
        ]

    def _search(
        self, sources: Sequence[str], starts: Sequence[Sequence[str]], keep: int
    ) -> list[Outcome]:
        chains = [
            Chain(source, random.Random(f"{self.stream}/{source}"), own)
            for source, own in zip(sources, starts, strict=True)
        ]
        self.annealer.run(chains)
        kept = first_permitted(self.checks, sources, list(map(self._gains, chains)), keep)
        if self.referee:
            gains = [
                {text: chain.visited[text] - chain.visited[chain.source] for text in texts}
                for chain, texts in zip(chains, kept, strict=True)
            ]
            kept = list(map(list, self.referee.settle(sources, gains)))
        return [
            Outcome(
                source=chain.source,
                source_score=chain.visited[chain.source],
                positives=texts,
                scores=[chain.visited[text] for text in texts],
                negatives=[],
                proposed=chain.proposed,
                accepted=chain.accepted,
                path=chain.path_to(texts[0]) if texts else [],
            )
            for chain, texts in zip(chains, kept, strict=True)
        ]

    def _gains(self, chain: Chain) -> list[str]:
        ranking = chain.ranking()
        better = ranking[: ranking.index(chain.source)]
        return [text for text in better if not self.is_copy(chain.source, text)]
