"""Punctuation as formal text has it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tgls.tasks.formality.rules.notation import spelt_out
from tgls.tasks.formality.rules.pieces import NEAR
from tgls.text.lexicon import AUXILIARIES, PREPOSITIONS
from tgls.text.tables import listed, word_set

# Faces, hearts and hands show a mood. Other emoji may name a thing, and stay.
_MOOD = (
    "[\U0001f600-\U0001f64f\U0001f910-\U0001f92f\U0001f970-\U0001f97a\U0001f44a-\U0001f450"
    "\U0001f493-\U0001f49f\u2764\u2665\u263a\u2639\U0001f937\U0001f926]"
    "(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.){0,12}"
)
_SMILEY = (
    r"(?<![\d(])[:;=]'?-?(?:\)+|\(+|[DPp]\b)(?!\w)"
    r"|(?<!\S)(?::/|<3+(?! [a-z])|\^_*\^|-_+-)(?![\w/])"
)
# Before a word in lower case, an emoji may stand for one: "I ❤ you".
_FACES = re.compile(
    rf"(?:\s{{0,9}}+(?:{_MOOD}|{_SMILEY})){{1,20}}+(?=\s*+(?:[.!?,]|$)|\s++(?:[A-Z]|i\b))"
    rf"| (?:{_SMILEY})(?= )"
)
# Beside these words, "<3" is "less than three".
_BEFORE_BOUND = re.compile(
    r"\b(?:is|are|was|were|be|of|at|in|aged?|(?:value|score|level|count)s?|[npxy]) ?$"
)
_AFTER_BOUND = re.compile(r" (?:unit|second|minute|hour|day|week|month|year)s\b", re.IGNORECASE)
_RUNS = (
    (re.compile(r"(?<=\w)(?!\.\?(?!\S))[.!]*+\?[?!.]*+(?=\s|$|[A-Za-z]{2,}\s)"), "? "),
    (
        re.compile(
            r"(?<=[\w)])(?!(?<=\d)! [a-z]|! (?:is|was|has)\b)\.*+![!.]*+(?=\s|$|[A-Za-z]{2,}\s)"
        ),
        ". ",
    ),
    (re.compile(r"(?<=[a-z]{2}),++(?=[A-Za-z]{2}|i\b| )"), ", "),
)
_DOTS = re.compile(r"(?<=[\w)]) ?(?:\.{2,}+|…++) *+(?=(\S{0,20}))")
_LEADING_DOTS = re.compile(r"^(?:\.{2,}+|…++) *+(?=[A-Za-z])")
_OPENS_CLAUSE = listed(__name__, "opens_clause")

_SUBJECT = "(?:SUBJ|it|there|that|this|anyone|anybody|someone|your)"
_ASKS = re.compile(
    spelt_out(
        rf"(?:(?:WH|which|how (?:many|much|long|old|often)(?: WORD)?) AUX (?:{_SUBJECT}|DET|PLURAL)"
        rf"|what (?:time|day|kind|size) AUX|may (?:i|we)|(?:what|how) about|why not"
        rf"|(?:do|have) (?:i|you|we|they)|who (?:has|wants|knows|else|is)"
        rf"|(?!did (?:it|that) (?!VERB )|do |have |had |were |should (?:it|there|that|this|you) )"
        rf"AUX {_SUBJECT}) "
    )
)
_INVERTED = re.compile(spelt_out("(?:WH )?AUX (?:SUBJ|it|there|anyone|anybody) |why "))
_SUBORDINATES = listed(__name__, "subordinates")
# After "that" or "and", these open a phrase whose clause is still to come.
_FRONTED = PREPOSITIONS | listed(__name__, "fronted")
_SUBJECTS = word_set("i you he she we they it")
_FINITE = re.compile(r"\w{2,}(?:[^s]s|ed)|made|took|got|went|came|gave|felt")
_PARENTHESES = listed(__name__, "parentheses")


def plain_marks(text: str) -> str:
    """Without smileys, exclamations, trailing dots or repeated marks."""
    text = _DOTS.sub(_for_dots, _LEADING_DOTS.sub("", without_faces(text)))
    for pattern, mark in _RUNS:
        text = pattern.sub(lambda m, mark=mark: _spaced(m, mark), text)  # type: ignore[misc]
    return text.rstrip()


def without_faces(text: str) -> str:
    """Without the smileys and emoji that only show a mood."""
    return _FACES.sub(_for_face, text)


def _for_face(face: re.Match[str]) -> str:
    """Removes a smiley, and leaves a stop if it ended a clause. A look-alike ("<3 days") stays."""
    text, (start, end) = face.string, face.span()
    before, after = text[max(0, start - NEAR) : start], text[end : end + NEAR]
    is_bound = _BEFORE_BOUND.search(before[-12:]) or _AFTER_BOUND.match(after)
    if face[0].strip() == "<3" and is_bound:
        return face[0]
    if face[0].endswith(")") and before.count("(") > before.count(")") + after.count(")"):
        return ")" if face[0][0].isspace() else face[0]
    return "." * (before[-1:].isalnum() and after.lstrip()[:1].isalpha())


def _for_dots(dots: re.Match[str]) -> str:
    following = dots[1]
    if following[:1] in ("?", "!", ","):
        return ""
    if not following or following[0].isupper() or following.lower() in _OPENS_CLAUSE:
        return ". "
    return ", "


def _spaced(run: re.Match[str], mark: str) -> str:
    return mark.strip() if run.string[run.end() : run.end() + 1].isspace() else mark


def is_question(words: Sequence[str]) -> bool:
    """Whether the lower-case words of a sentence are in the order of a question."""
    return bool(_ASKS.match(" ".join([*words[:8], ""])))


def is_surely_question(words: Sequence[str]) -> bool:
    """Whether it asks even under a full stop, as "Who is to blame is unclear." does not."""
    return is_question(words) and bool(_INVERTED.match(" ".join([*words[:3], ""])))


def is_splice(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a comma between these lower-case words joins two whole sentences."""
    opens_clause = len(after) > 2 and after[0] in _SUBJECTS and after[1] not in _PARENTHESES
    if not opens_clause or len(before) < 3 or not _SUBORDINATES.isdisjoint(before[:1]):
        return False
    if not re.fullmatch(spelt_out("AUX|VERBS|just|never"), after[1]):
        return False
    if any(word in ("that", "and") and then in _FRONTED for word, then in pairwise(before)):
        return False
    is_plain = word_set("if when because since although unless , but").isdisjoint(before)
    return is_plain and _is_clause(before)


def _is_clause(words: Sequence[str]) -> bool:
    if words[0] in ("that", "this", "there"):  # "That same year" has no verb.
        return not AUXILIARIES.isdisjoint(words) or any(map(_FINITE.fullmatch, words[1:3]))
    return words[0] in _SUBJECTS | AUXILIARIES and " ".join(words[1:4]) != "it not for"
