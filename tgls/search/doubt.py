"""Which changes are sound by their kind, and which only a language model can vouch for.

No rule can tell a right article, number or preposition from a wrong one. Such a change must
therefore leave the sentence as fluent as it was, where a new opening need not.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tgls.guards.reading import read
from tgls.text.lexicon import FILLERS, STOP_WORDS, Synonyms, stem
from tgls.text.pair import Pair
from tgls.text.tables import word_classes

_IDLE = FILLERS - {"some"} | {"not"}  # The negation guard minds where "not" goes.
_ALIKE = word_classes("someone somebody anyone anybody, can could, who whom")
_SAME_PHRASES = (
    (re.compile(r"\bthink about\b"), "think of"),
    (re.compile(r"^(is|are) (?:(?:some of the|the|some|an?) )?(?:best|good|great) "), r"\1 best "),
    (re.compile(r"^are (?:some of the|some of(?= your)|some|the) "), "are "),
)


@dataclass(frozen=True)
class Doubt:
    """A scorer that charges `weight` for a change beyond the frame of the sentence."""

    weight: float
    synonyms: Synonyms

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return [-self.weight * is_doubtful(*pair, self.synonyms) for pair in pairs]


def is_doubtful(source: str, candidate: str, synonyms: Synonyms) -> bool:
    """Whether it changes more than openings, contractions, fillers, synonyms or a list's order."""
    old, new = _gist(source), _gist(candidate)
    if len(old) != len(new):
        return True
    if old[1:2] == new[1:2] == ["best"] and {old[0], new[0]} == {"is", "are"}:
        return not _only_head_changes(old[2:], new[2:])
    changes = [(stem(a), stem(b)) for a, b in zip(old, new, strict=True) if a != b]
    return not (all(b in synonyms.get(a, ()) for a, b in changes) or _is_turned_round(old, new))


def _gist(text: str) -> list[str]:
    reading = read(text)
    body = " ".join(_ALIKE.get(word, word) for word in reading.body_words if word not in _IDLE)
    for pattern, replacement in _SAME_PHRASES if reading.openings else ():
        body = pattern.sub(replacement, body)
    return body.split()


def _only_head_changes(old: list[str], new: list[str]) -> bool:
    """As from "(is the best) cheap hotel in Goa" to "(are the best) cheap hotels in Goa"."""
    at = _shared_start(old, new)
    is_head = at < len(old) and STOP_WORDS.isdisjoint(old[:at])
    return is_head and stem(old[at]) == stem(new[at]) and old[at + 1 :] == new[at + 1 :]


def _is_turned_round(old: list[str], new: list[str]) -> bool:
    first, last = _shared_start(old, new), _shared_start(old[::-1], new[::-1])
    # Elsewhere "and" can mean "and then", or belong to a title.
    joins = ("or", "and") if old[first - 1 : first] == ["between"] else ("or",)
    old, new = old[first : len(old) - last], new[first : len(new) - last]
    return any(
        word in joins and new == [*old[at + 1 :], word, *old[:at]] for at, word in enumerate(old)
    )


def _shared_start(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=True)) if a != b), len(old))
