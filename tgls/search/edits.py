"""The moves of the search: the paper's three word edits, and phrases mined from the corpus."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tgls.config import EditsParams
from tgls.models.masked import Gap, MaskedModel
from tgls.search.phrases import phrases_of
from tgls.text.words import splice, split_words

SHORTEST = 3  # words that a deletion must leave


class State(NamedTuple):
    """A chain as an edit sees it."""

    text: str
    rng: random.Random
    tried: dict[object, set[int]]  # for each edit, the places of this text that it has drawn


class Edit(Protocol):
    def propose(self, states: Sequence[State]) -> Sequence[Iterable[str]]:
        """For each state, changed sentences, the most promising first."""


def word_edits(masked: MaskedModel, params: EditsParams) -> list[tuple[Edit, float]]:
    """Each edit, with how often it is drawn."""
    return [
        (Replace(masked, params.top_k, params.masked_embedding_share), params.replace),
        (Insert(masked, params.top_k), params.insert),
        (Delete(), params.delete),
    ]


def _editable(text: str) -> list[int]:
    words = enumerate(split_words(text))
    return [at for at, word in words if not word.protected and word.text[0].isalnum()]


def _draw(edit: object, state: State, places: Sequence[int]) -> int | None:
    """A random place. None comes up twice while the text stays the same and others remain."""
    tried = state.tried.setdefault(edit, set())
    if not places:
        return None
    if tried.issuperset(places):
        tried.clear()
    at = state.rng.choice([place for place in places if place not in tried])
    tried.add(at)
    return at


def _filled(text: str, first: int, last: int, words: Iterable[str]) -> Iterator[str]:
    return (splice(text, first, last, word) for word in words)


@dataclass(frozen=True, eq=False)
class Replace:
    """Puts one of the masked model's top K words in a word's place.

    With `masked_share` below 1 the model sees the old word's embedding with only that share of
    it zeroed, and so proposes words nearer to it.
    """

    model: MaskedModel
    top_k: int
    masked_share: float

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        places = [_draw(self, state, _editable(state.text)) for state in states]
        gaps = [self._gap(s, at) for s, at in zip(states, places, strict=True) if at is not None]
        found = iter(self.model.fill(gaps, self.top_k, self.masked_share))
        return [
            () if at is None else _filled(state.text, at, at + 1, next(found))
            for state, at in zip(states, places, strict=True)
        ]

    def _gap(self, state: State, at: int) -> Gap:
        word = split_words(state.text)[at]
        seed = state.rng.getrandbits(32) if self.masked_share < 1 else None
        return Gap(state.text[: word.start], state.text[word.end :], word.text, seed)


@dataclass(frozen=True, eq=False)
class Insert:
    """Adds one of the masked model's top K words, before a word or after the last one."""

    model: MaskedModel
    top_k: int

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        places = [_draw(self, state, self._places(state.text)) or 0 for state in states]
        gaps = [self._gap(state.text, at) for state, at in zip(states, places, strict=True)]
        found = self.model.fill(gaps, self.top_k)
        return [
            _filled(state.text, at, at, words)
            for state, at, words in zip(states, places, found, strict=True)
        ]

    @staticmethod
    def _places(text: str) -> list[int]:
        words = split_words(text)
        spaced = [at for at, word in enumerate(words) if text[word.start - 1].isspace() or not at]
        closed = len(words) > 1 and words[-1].text in "?.!"
        return sorted({*spaced, len(words) - closed})

    @staticmethod
    def _gap(text: str, at: int) -> Gap:
        if at == 0:
            return Gap("", f" {text}")
        cut = split_words(text)[at - 1].end
        return Gap(text[:cut], text[cut:])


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


@dataclass(frozen=True, eq=False)
class SwapPhrase:
    """Applies a mined rule, drawn by the square root of its support so that rare ones get turns."""

    rules: Mapping[tuple[str, str], Sequence[tuple[str, int]]]

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [self._swapped(state) for state in states]

    def _swapped(self, state: State) -> Iterator[str]:
        drawn = sorted(
            (state.rng.expovariate(support**0.5), phrase.first, phrase.last, new)
            for phrase in phrases_of(state.text)
            for new, support in self.rules.get((phrase.place, phrase.text), ())
        )
        return (splice(state.text, first, last, new) for _, first, last, new in drawn)
