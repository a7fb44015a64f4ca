"""Simulated annealing (Algorithm 2), with many chains stepped together."""

import math
import random
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from tgls.config import AnnealParams
from tgls.guards import Guard, permitted
from tgls.method.edits import Edit, State
from tgls.method.objective import Objective, Scorer, total
from tgls.text.pair import Pair


@dataclass
class Chain:
    """One source's search, and all that it has scored."""

    source: str
    rng: random.Random
    starts: Sequence[str] = ()  # It sets out from the best of these, or else from the source.
    current: str = ""
    visited: dict[str, float] = field(default_factory=dict)
    eager: dict[str, float] = field(default_factory=dict)
    lazy: dict[str, float] = field(default_factory=dict)
    rough: dict[str, float] = field(default_factory=dict)  # eager scores, as first guessed
    notes: dict[object, Any] = field(default_factory=dict)  # the edits', on the current sentence
    edit: str = "start"  # the name of the edit that it drew last
    origins: dict[str, tuple[str, str]] = field(default_factory=dict)  # text -> (edit, text before)
    proposed: int = 0
    accepted: int = 0

    def state(self) -> State:
        return State(self.current, self.rng, self.notes, [self.source, *self.starts])

    def estimate(self, text: str) -> float:
        """The eager score, or the guess at it until that is known."""
        return self.eager[text] if text in self.eager else self.rough[text]

    def move_to(self, text: str) -> None:
        before = self.source if self.edit == "start" else self.current
        self.origins.setdefault(text, (self.edit, before))
        self.current, self.notes = text, {}
        self.visited[text] = self.eager[text] + self.lazy[text]

    def path_to(self, text: str) -> list[tuple[str, str, float]]:
        """The edit, the sentence and its score, for each move from the source to `text`."""
        path = []
        while text != self.source:
            edit, before = self.origins[text]
            path.append((edit, text, self.visited[text]))
            text = before
        return path[::-1]

    def ranking(self) -> list[str]:
        """The sentences visited, best first. The source is one of them."""
        return sorted(self.visited, key=lambda text: -self.visited[text])


def temperature(start: float, step: int, steps: int) -> float:
    """max(T_init - C t, 0), with the C that reaches 0 as the steps run out, as the paper's does."""
    return start * max(0.0, 1 - step / steps)


def acceptance_floor(current: float, heat: float, uniform: float) -> float:
    """A proposal is accepted with probability min(1, exp(gain / T)): when it beats this score.

    Drawing the floor first tells search which candidates are not worth finishing.
    """
    return current + heat * math.log(1 - uniform)


class Glance(Protocol):
    """Quicker stand-ins for the eager scorers. Only the paper's search has them."""

    rough: Sequence[Scorer]
    exact: Sequence[Scorer]

    def follow(self, currents: Sequence[Pair]) -> None: ...


@dataclass(frozen=True)
class Annealer:
    objective: Objective
    edits: Sequence[tuple[Edit, float]]
    guards: Sequence[Guard]
    params: AnnealParams
    glance: Callable[[], Glance] | None = None

    def run(self, chains: Sequence[Chain]) -> None:
        self._start(chains)
        glance = self.glance and self.glance()
        for step in range(self.params.steps):
            shortlists = self._propose(chains)
            if glance:
                glance.follow([Pair(chain.source, chain.current) for chain in chains])
                _score(glance.rough, chains, shortlists, lambda c: ChainMap(c.rough, c.eager))
            else:
                _score(self.objective.eager, chains, shortlists, lambda chain: chain.eager)
            heat = temperature(self.params.temperature, step, self.params.steps)
            contests = [
                _Contest(chain, shortlist, heat, self.params)
                for chain, shortlist in zip(chains, shortlists, strict=True)
                if shortlist
            ]
            self._decide(contests, glance.exact if glance else self.objective.eager)

    def _start(self, chains: Sequence[Chain]) -> None:
        starts = [permitted(self.guards, c.source, c.starts, len(c.starts)) for c in chains]
        texts = [[chain.source, *own] for chain, own in zip(chains, starts, strict=True)]
        _score(self.objective.eager, chains, texts, lambda chain: chain.eager)
        _score(self.objective.lazy, chains, texts, lambda chain: chain.lazy)
        for chain, own in zip(chains, starts, strict=True):
            for text in (chain.source, *own):
                chain.move_to(text)
            chain.move_to(max(own or [chain.source], key=chain.visited.__getitem__))

    def _propose(self, chains: Sequence[Chain]) -> list[list[str]]:
        """Each chain draws an edit, and keeps the first few proposals that the guards allow."""
        weights = [weight for _, weight in self.edits]
        drawn = [chain.rng.choices(range(len(weights)), weights)[0] for chain in chains]
        shortlists: list[list[str]] = [[] for _ in chains]
        for kind in sorted(set(drawn)):
            rows = [row for row, choice in enumerate(drawn) if choice == kind]
            states = [chains[row].state() for row in rows]
            for row, proposals in zip(rows, self.edits[kind][0].propose(states), strict=True):
                chains[row].edit = type(self.edits[kind][0]).__name__
                shortlists[row] = self._shortlist(chains[row], proposals)
        return shortlists

    def _shortlist(self, chain: Chain, proposals: Iterable[str]) -> list[str]:
        """Proposals that were scored before cost nothing, so they take up no place."""
        known = []

        def new() -> Iterator[str]:
            for text in filter(str.strip, proposals):
                if text not in chain.eager and text not in chain.rough:
                    yield text
                elif text != chain.current:
                    known.append(text)

        return permitted(self.guards, chain.source, new(), self.params.shortlist) + known

    def _decide(self, contests: Sequence["_Contest"], eager: Sequence[Scorer]) -> None:
        """Moves each chain to one of its acceptable candidates, drawn as s ** sharpness.

        Adding Gumbel noise turns that draw into finding a maximum, so lazy scorers need to see
        only whichever candidate leads on its optimistic score, until the leader is a real one.
        A guess at the eager score is replaced last, since few candidates get that far.
        """
        while leaders := {c: text for c in contests if (text := c.settle()) is not None}:
            contests = list(leaders)
            chains, texts = [c.chain for c in contests], [[text] for text in leaders.values()]
            if any(text not in contest.chain.lazy for contest, text in leaders.items()):
                _score(self.objective.lazy, chains, texts, lambda chain: chain.lazy)
            else:
                _score(eager, chains, texts, lambda chain: chain.eager)


class _Contest:
    """One step's candidates for one chain."""

    def __init__(self, chain: Chain, texts: list[str], heat: float, params: AnnealParams) -> None:
        self.chain = chain
        chain.proposed += 1
        self._floor = acceptance_floor(chain.visited[chain.current], heat, chain.rng.random())
        self._noise = {t: -math.log(chain.rng.expovariate(1)) / params.sharpness for t in texts}
        # An edit seldom brings the meaning closer, so `optimism` can tighten the bound of 0.
        self._ceiling = 0.0
        if params.optimism is not None:
            self._ceiling = min(0.0, chain.lazy[chain.current] + params.optimism)

    def settle(self) -> str | None:
        """Ends the contest if it can. Otherwise returns the candidate to score next."""
        chain = self.chain
        hopes = {t: chain.estimate(t) + chain.lazy.get(t, self._ceiling) for t in self._noise}
        hopeful = [text for text, hope in hopes.items() if hope > self._floor]
        leader = max(hopeful, key=lambda text: hopes[text] + self._noise[text], default=None)
        if leader is None or leader not in chain.lazy or leader not in chain.eager:
            return leader
        chain.accepted += 1
        chain.move_to(leader)
        return None


def _score(
    scorers: Sequence[Scorer],
    chains: Sequence[Chain],
    texts: Sequence[Sequence[str]],
    memory: Callable[[Chain], MutableMapping[str, float]],
) -> None:
    """Scores, in one batch, whichever of each chain's texts it does not remember."""
    new = [
        (chain, text)
        for chain, own in zip(chains, texts, strict=True)
        for text in dict.fromkeys(own)
        if text not in memory(chain)
    ]
    scores = total(scorers, [Pair(chain.source, text) for chain, text in new])
    for (chain, text), score in zip(new, scores, strict=True):
        memory(chain)[text] = score
