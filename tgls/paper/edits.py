"""The paper's three word edits."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from tgls.config import EditsParams
from tgls.method.edits import Edit, State
from tgls.paper.masked import Gap, MaskedModel
from tgls.text.words import splice, split_words

SHORTEST = 3  # words that a deletion must leave
APART = 3  # A pass has a gap at most every so many words, so that each keeps its neighbours.


def word_edits(masked: MaskedModel, params: EditsParams) -> list[tuple[Edit, float]]:
    """Each edit, with how often it is drawn."""
    top_k, gaps = params.top_k, params.gaps
    return [
        (Replace(masked, top_k, params.masked_embedding_share, gaps), params.replace),
        (Insert(masked, top_k, gaps=gaps), params.insert),
        (Delete(), params.delete),
    ]


def _editable(text: str) -> list[int]:
    words = enumerate(split_words(text))
    return [at for at, word in words if not word.protected and word.text[0].isalnum()]


@dataclass
class _Turns:
    """A word edit's way through one text."""

    tried: set[int] = field(default_factory=set)
    waiting: list[Iterable[str]] = field(default_factory=list)  # proposals for its next turns

    def draw(self, places: Sequence[int], count: int, rng: random.Random) -> list[int]:
        """A random place, and others in step with it. None comes up twice while others remain."""
        if self.tried.issuperset(places):
            self.tried.clear()
        drawn: list[int] = []
        left = [place for place in places if place not in self.tried]
        while left and len(drawn) < count:
            drawn.append(rng.choice(left))
            left = [at for at in left if at != drawn[-1] and (at - drawn[-1]) % APART == 0]
        self.tried.update(drawn)
        return drawn


@dataclass(frozen=True, eq=False)
class _Fill(ABC):
    """Puts the masked model's top K words in a gap.

    The model fills so many `gaps` of a text in one pass, and each serves for one turn.
    """

    model: MaskedModel
    top_k: int
    masked_share: float = 1.0
    gaps: int = 1
    WIDTH: ClassVar[int]  # the words that a gap covers

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        turns: list[_Turns] = [state.notes.setdefault(self, _Turns()) for state in states]
        due = [
            (state, own, places)
            for state, own in zip(states, turns, strict=True)
            if not own.waiting
            and (places := own.draw(self._places(state.text), self.gaps, state.rng))
        ]
        texts = [[self._gap(state, at) for at in sorted(places)] for state, _, places in due]
        found = self.model.fill(texts, self.top_k, self.masked_share)
        for (state, own, places), lists in zip(due, found, strict=True):
            words = dict(zip(sorted(places), lists, strict=True))
            own.waiting = [
                map(partial(splice, state.text, at, at + self.WIDTH), words[at]) for at in places
            ]
        return [own.waiting.pop(0) if own.waiting else () for own in turns]

    @abstractmethod
    def _places(self, text: str) -> list[int]: ...

    @abstractmethod
    def _gap(self, state: State, at: int) -> Gap: ...


class Replace(_Fill):
    """Puts another word in a word's place.

    With `masked_share` below 1 the model sees the old word's embedding with only that share of
    it zeroed, and so proposes words nearer to it.
    """

    WIDTH = 1

    def _places(self, text: str) -> list[int]:
        return _editable(text)

    def _gap(self, state: State, at: int) -> Gap:
        word = split_words(state.text)[at]
        seed = state.rng.getrandbits(32) if self.masked_share < 1 else None
        return Gap(state.text[: word.start], state.text[word.end :], word.text, seed)


class Insert(_Fill):
    """Adds a word, before a word or after the last one."""

    WIDTH = 0

    def _places(self, text: str) -> list[int]:
        words = split_words(text)
        spaced = [at for at, word in enumerate(words) if text[word.start - 1].isspace() or not at]
        closed = len(words) > 1 and words[-1].text in "?.!"
        return sorted({*spaced, len(words) - closed})

    def _gap(self, state: State, at: int) -> Gap:
        if at == 0:
            return Gap("", f" {state.text}")
        cut = split_words(state.text)[at - 1].end
        return Gap(state.text[:cut], state.text[cut:])


@dataclass(frozen=True, eq=False)
class Delete:
    """Removes a word. It needs no model, so it offers every place, in random order."""

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [self._without_each(state) for state in states]

    def _without_each(self, state: State) -> Iterator[str]:
        places = _editable(state.text)
        if len(places) > SHORTEST:
            for at in state.rng.sample(places, len(places)):
                yield splice(state.text, at, at + 1, "")
