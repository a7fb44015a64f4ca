"""Punctuation as formal text has it."""

import re
from collections.abc import Sequence

from tgls.style.contexts import CLASSES
from tgls.text.lexicon import AUXILIARIES, word_set

# Faces, hearts and hands show a mood. Other emoji may name a thing, and stay.
_MOOD = (
    "[\U0001f600-\U0001f64f\U0001f910-\U0001f92f\U0001f970-\U0001f97a\U0001f44a-\U0001f450"
    "\U0001f493-\U0001f49f\u2764\u2665\u263a\u2639\U0001f937\U0001f926]"
    "(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*"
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
_RUNS = (
    (re.compile(r"(?<=\w)[.!]*+\?[?!.]*+(?=\s|$|[A-Za-z]{2,}\s)"), "? "),
    (
        re.compile(
            r"(?<=[\w)])(?!(?<=\d)! [a-z]|! (?:is|was|has)\b)\.*+![!.]*+(?=\s|$|[A-Za-z]{2,}\s)"
        ),
        ". ",
    ),
    (re.compile(r"(?<=[a-z]{2}),++(?=[A-Za-z]{2}|i\b| )"), ", "),
)
_DOTS = re.compile(r"(?<=[\w)]) ?(?:\.{2,}+|…++)(?![/\\\d]) *+(?=(\S*))")
_LEADING_DOTS = re.compile(r"^(?:\.{2,}+|…++) *+(?=[A-Za-z])")
_OPENS_CLAUSE = word_set("""
    i you u he she we they it its it's i'm im that's thats there if just don't dont do what why how
    good maybe but well so lol
""")

_SUBJECT = "(?:SUBJ|it|there|that|this|anyone|anybody|someone|your)"
_ASKS = re.compile(
    re.sub(
        r"[A-Z]{2,}",
        lambda name: CLASSES[name[0]],
        rf"(?:(?:WH|which|how (?:many|much|long|old|often)(?: WORD)?) AUX (?:{_SUBJECT}|DET|PLURAL)"
        rf"|what (?:time|day|kind|size) AUX|may (?:i|we)|(?:what|how) about|why not"
        rf"|(?:do|have) (?:i|you|we|they)|who (?:has|wants|knows|else|is)"
        rf"|(?!did (?:it|that) (?!VERB )|do |have |had |were |should (?:it|there|that|this|you) )"
        rf"AUX {_SUBJECT}) ",
    )
)
_SUBORDINATES = word_set("""
    if when whenever while since because although though unless once after before as until whether
    even what who the had were should
""")
_SUBJECTS = word_set("i you he she we they it")
_PARENTHESES = word_set("know mean think believe guess suppose said say see hope")


def plain_marks(text: str) -> str:
    """Without smileys, exclamations, trailing dots or repeated marks."""
    text = _FACES.sub(lambda m: "." * _ends_a_clause(m), text)
    text = _DOTS.sub(_for_dots, _LEADING_DOTS.sub("", text))
    for pattern, mark in _RUNS:
        text = pattern.sub(lambda m, mark=mark: _spaced(m, mark), text)  # type: ignore[misc]
    return text.rstrip()


def _ends_a_clause(face: re.Match[str]) -> bool:
    before, after = face.string[: face.start()], face.string[face.end() :].lstrip()
    return before[-1:].isalnum() and after[:1].isalpha()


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


def is_splice(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a comma between these lower-case words joins two whole sentences."""
    opens_clause = len(after) > 2 and after[0] in _SUBJECTS and after[1] not in _PARENTHESES
    if not opens_clause or len(before) < 3 or not _SUBORDINATES.isdisjoint(before[:1]):
        return False
    if not re.fullmatch(f"{CLASSES['AUX']}|{CLASSES['VERBS']}|just|never", after[1]):
        return False
    is_clause = before[0] in _SUBJECTS | AUXILIARIES or before[0] in ("that", "this", "there")
    return is_clause and word_set("if when because since although , but").isdisjoint(before)
