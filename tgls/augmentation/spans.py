"""Follows the annotated spans of a text into its rewrite."""

import re
from collections.abc import Iterable
from itertools import combinations

from tgls.corpus.entity_markup import Span

Moves = dict[Span, Span]  # from each span of a source to the same characters in its rewrite

_INSIDE_A_WORD = re.compile(r"(?<=\w)\w")
_WORD = re.compile(r"\w+")


def whole_words(text: str, span: Span) -> Span:
    """Widens a span that starts or ends inside a word, such as the 5 of "5kg"."""
    start, end = span
    while _INSIDE_A_WORD.match(text, start):
        start -= 1
    while _INSIDE_A_WORD.match(text, end):
        end += 1
    return start, end


def follow(source: str, spans: Iterable[Span], rewrite: str) -> Moves | None:
    """Finds each span in the rewrite. None if one was changed, or its place is in doubt."""
    moves: Moves = {}
    for start, end in spans:
        old = whole_words(source, (start, end))
        if (new := _place(source, old, rewrite)) is None:
            return None
        shift = new[0] - old[0]
        moves[start, end] = start + shift, end + shift
    return moves if _overlaps(moves) == _overlaps(moves.values()) else None


def _place(source: str, span: Span, rewrite: str) -> Span | None:
    """Where the span's words went. If they occur twice, the words beside them must tell."""
    phrase = source[slice(*span)]
    found = _occurrences(phrase, rewrite)
    if len(found) != len(_occurrences(phrase, source)):
        return None
    if len(found) > 1:
        shared = [len(_neighbours(source, span) & _neighbours(rewrite, own)) for own in found]
        found = [own for own, count in zip(found, shared, strict=True) if count == max(shared)]
    return found[0] if len(found) == 1 else None


def _occurrences(phrase: str, text: str) -> list[Span]:
    spans = (match.span() for match in re.finditer(re.escape(phrase), text))
    return [span for span in spans if whole_words(text, span) == span]


def _neighbours(text: str, span: Span) -> set[tuple[str, str]]:
    before, after = _WORD.findall(text[: span[0]].lower()), _WORD.findall(text[span[1] :].lower())
    return {("before", word) for word in before[-1:]} | {("after", word) for word in after[:1]}


def _overlaps(spans: Iterable[Span]) -> list[bool]:
    """Whether each pair of spans shares a character."""
    return [a[0] < b[1] and b[0] < a[1] for a, b in combinations(spans, 2)]
