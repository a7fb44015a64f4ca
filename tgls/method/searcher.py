"""Anneals each source from its starting points, and keeps the best that beat it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tgls.guards import Guard, first_permitted
from tgls.method.anneal import Annealer, Chain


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


Search = Callable[[Sequence[str]], list[Outcome]]


@dataclass(frozen=True)
class Searcher:
    """`checks` are guards too strict for every step. They see only sentences about to be kept."""

    annealer: Annealer
    checks: Sequence[Guard]
    is_slight: Callable[[str, str], bool]
    keep: int
    stream: str  # With the source, it seeds a chain, so sharding does not change the draws.

    def search(self, sources: Sequence[str], starts: Sequence[Sequence[str]]) -> list[Outcome]:
        chains = [
            Chain(source, random.Random(f"{self.stream}/{source}"), own)
            for source, own in zip(sources, starts, strict=True)
        ]
        self.annealer.run(chains)
        kept = first_permitted(self.checks, sources, list(map(self._gains, chains)), self.keep)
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
        return [text for text in better if not self.is_slight(chain.source, text)]
