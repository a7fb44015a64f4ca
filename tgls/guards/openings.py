"""The stock phrases that open a question, and the kind of answer that each asks for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tgls.text.lexicon import AUXILIARIES, PREPOSITIONS, QUESTION_WORDS, stem
from tgls.text.tables import listed, word_set

HOW_TO = "how to"
POSSIBLE = "possible"
YES_NO = "yes or no"


class Opening(NamedTuple):
    """words[start:end] ask a question of this kind."""

    kind: str
    start: int
    end: int


_SUBJECT = r"(?:i|you|we|one|someone|anyone) (?!of )"
_MODAL = r"(?:do|does|can|could|should|would|shall|might) "
_WHAT_IS = (
    r"(?:what|which|which one) (?:is|are|would be) "
    r"(?:(?:the|a|an|some|of|best|good|great|most) )*"
)
_MEANS = r"(?:\S+ )?(?:ways?|methods?|tips|steps) "
_TO_VERB = r"to (?!(?:the|a|an|my|your|our) )"
_NOT_OPINION = r"(?!you (?:feel|like|think|view|rate) )"

# The first match wins. Patterns read lower-case words, each followed by a space.
_PHRASES = (
    (HOW_TO, rf"how (?:best )?{_MODAL}{_NOT_OPINION}{_SUBJECT}(?:best )?"),
    (HOW_TO, r"how (?:best )?to "),
    (HOW_TO, rf"{_WHAT_IS}{_MEANS}(?:for (?:me|us|one|someone) )?{_TO_VERB}"),
    (HOW_TO, rf"{_WHAT_IS}{_MEANS}(?:for|of|on) (?=\S+ing )"),
    (HOW_TO, rf"{_WHAT_IS}{_MEANS}(?:that |in which )?{_SUBJECT}(?:can|could|should) "),
    (HOW_TO, rf"{_WHAT_IS}{_MEANS}on how to "),
    (HOW_TO, rf"what {_MODAL}{_SUBJECT}do (?:in order )?{_TO_VERB}(?!(?:him|her|them|it) )"),
    (HOW_TO, rf"what steps {_MODAL}{_SUBJECT}take to "),
    (HOW_TO, rf"in what ways? {_MODAL}{_SUBJECT}"),
    (POSSIBLE, r"is it possible (?:for (?:me|us|one|someone) )?to "),
    (POSSIBLE, rf"(?:is|are) there (?:a|any|some) (?:possible )?ways? {_TO_VERB}"),
    (POSSIBLE, rf"is there (?:a|any) way (?:that )?{_SUBJECT}(?:can|could) "),
    (POSSIBLE, r"(?:can|could) (?:i|one) (?!of )"),  # "Can you" asks a favour.
    ("why", rf"{_WHAT_IS}reasons? (?:(?:why|that|for|behind) )?|why "),
    ("where", rf"where (?:do|does|can|could) {_SUBJECT}(?=(?:find|get|buy|purchase|learn) )"),
    ("how many", r"how many "),
    ("how much", r"how much "),
    ("what", r"which ones? (?!of )|what |which "),
    ("who", r"whom? "),
)
_PATTERNS = tuple((kind, re.compile(phrase)) for kind, phrase in _PHRASES)
_LONGEST = 14

_CLAUSE_STARTS = listed(__name__, "clause_starts")
_RELATIVES = word_set("which who whom")
_FIRST_WORDS = QUESTION_WORDS | AUXILIARIES | {"in"}


def find_openings(words: Sequence[str]) -> list[Opening]:
    """The questions asked in lower-case `words`, embedded ones included."""
    openings: list[Opening] = []
    end = 0
    for start, word in enumerate(words):
        if word in _FIRST_WORDS and start >= end and _may_open(words, start):
            openings.append(_opening_at(words, start))
            end = openings[-1].end
    return openings


def _may_open(words: Sequence[str], start: int) -> bool:
    word = words[start]
    if word == "in":
        return " ".join(words[start : start + 3]) in ("in what way", "in what ways")
    if start == 0 or words[start - 1] in _CLAUSE_STARTS:
        return True
    if word in _RELATIVES:
        return words[start - 1] in PREPOSITIONS
    is_idle = word == "how" and stem(words[start - 1]) == "learn"  # As in "learn how to swim".
    return word in QUESTION_WORDS and not is_idle


def _opening_at(words: Sequence[str], start: int) -> Opening:
    ahead = " ".join(words[start : start + _LONGEST]) + " "
    for kind, pattern in _PATTERNS:
        if match := pattern.match(ahead):
            return Opening(kind, start, start + match[0].count(" "))
    if words[start] in AUXILIARIES:
        return Opening(YES_NO, start, start)
    return Opening(words[start], start, start + 1)
