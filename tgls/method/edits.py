"""The moves of the search: small steps that the generator, the corpus and the rules offer."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple, Protocol

from tgls.tasks.formality.rules.choices import Choices
from tgls.text.rewording import plain_words


class State(NamedTuple):
    """A chain as an edit sees it."""

    text: str
    rng: random.Random
    notes: dict[object, Any]  # each edit's own, until the text changes
    offers: Sequence[str] = ()  # the source, and every rewrite that was offered for it


class Edit(Protocol):
    def propose(self, states: Sequence[State]) -> Sequence[Iterable[str]]:
        """For each state, changed sentences, the most promising first."""


@dataclass(frozen=True, eq=False)
class Graft:
    """Takes over one phrase from an offered rewrite, or puts one of the source's back.

    So it joins the good parts of several beams, and mends a beam that has one fault. The more
    offers agree on a phrase, the sooner it is likely to be drawn.
    """

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [self._drawn(state) for state in states]

    def _drawn(self, state: State) -> list[str]:
        votes = Counter(text for offer in state.offers for text in grafts(state.text, offer))
        return sorted(votes, key=lambda text: state.rng.expovariate(votes[text]))


def grafts(text: str, offer: str) -> Iterator[str]:
    """The text with the offer's words in it, once for each place where the two differ.

    No word may come more often than in either. That would be half of a move, which leaves the
    phrase in its old place too.
    """
    old, new = text.split(), offer.split()
    most = Counter(plain_words(text)) | Counter(plain_words(offer))
    for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "equal":
            continue
        graft = " ".join([*old[:start], *new[first:last], *old[end:]])
        if Counter(plain_words(graft)) <= most:
            yield graft


@dataclass(frozen=True, eq=False)
class ApplyRule:
    """Applies one of formality's rules. It offers all that fit, in random order."""

    choices: Choices

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        applied = (list(self.choices.applied(state.text)) for state in states)
        return [state.rng.sample(own, len(own)) for state, own in zip(states, applied, strict=True)]
