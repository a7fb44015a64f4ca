"""Finds the sentences in a paragraph, a message or a Markdown document."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from tgls.text.framing import LINE, blanked, framing
from tgls.text.lexicon import QUESTION_WORDS, STOP_WORDS, expand
from tgls.text.markup import without_inline_markup
from tgls.text.tables import listed
from tgls.text.words import split_words

_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*$)|~{3,})")
_KEPT_WHOLE = re.compile(r"\s*+(?:#{1,6}(?:\s|$)|\|)")  # A heading or a table row.
_UNDERLINE = re.compile(r"\r?\n {0,3}(?:={2,}+|-{2,}+)[ \t]*+(?:[\r\n]|$)")
_LIST_MARKERS = re.compile(r"(?:\s*+(?:[-*+•]|\d{1,3}[.)]|[a-z]\)|\[[ xX]\])(?=\s|$))*+\s*")

_ENDS = frozenset(".?!…")
_TITLES = listed(__name__, "titles")
_ABBREVIATIONS = listed(__name__, "abbreviations")
_ABBREVIATED = re.compile(rf"\b(?:(?i:{'|'.join(sorted(_ABBREVIATIONS))})|Sat|Sun|Wed)\.")
_JOINT = re.compile(r"[^/@]*[a-z0-9]\.([A-Z][a-z]*)")  # as in "declined.How", which lacks a space
_NEXT_WORD = re.compile(r"\s*+([A-Za-z']++)(?!\.)")
_TYPED_OPENERS = QUESTION_WORDS | {"i"}
_CLOSED_AFTER_STOP = re.compile(r"([.?!])([\"'”’)\]*]++)( [a-z])?")
_NO_LETTER = re.compile(r"[^A-Za-z0-9]")
_INNER_MARK = re.compile(r"[\"'`“”„‟‘’‚‛«»‹›()\[\]{}]|[?!](?=[?!])")

_NARROWEST_WRAP, _USUAL_WRAP = 40, 60  # characters in a full line
_LINE_BREAK = re.compile(r"[ \t]*+\r?\n[ \t]*+")
_CLOSED = re.compile(r"[.?!…:][\"'”’)\]*]*$")
_DANGLING = listed(__name__, "dangling")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence to rewrite, in order. None crosses a line break.

    White space, list markers, headings, table rows, fenced code and a message's framing lie
    outside every span.
    """
    return [
        (offset + start, offset + end)
        for offset, line in prose_lines(text)
        for start, end in line_sentences(line)
    ]


def whole_sentences(text: str) -> list[tuple[int, int]]:
    """As `sentence_spans`, but the parts of a hard-wrapped sentence make one span."""
    return _unwrapped(text, sentence_spans(text))


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in whole_sentences(text)]


def passages(text: str) -> list[tuple[int, int]]:
    """The span of each line of prose, or of several where a sentence runs on through them."""
    return _unwrapped(text, _line_spans(text))


def _line_spans(text: str) -> list[tuple[int, int]]:
    return [(start, start + len(line.rstrip())) for start, line in prose_lines(text)]


def _unwrapped(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    continued = {
        start
        for (first, last), (start, end) in pairwise(_line_spans(text))
        if _LINE_BREAK.fullmatch(text, last, start) and _runs_on(text[first:last], text[start:end])
    }
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        joined.append((joined.pop()[0] if start in continued else start, end))
    return joined


def _runs_on(above: str, below: str) -> bool:
    """Lines of chat, of an address or of a signature lack a stop too, but are mostly short."""
    if _CLOSED.search(above[-9:]):
        return False
    if above.split()[-1] in _DANGLING:
        return True
    if below[0].islower():
        is_cut_short = above[-1].isalnum() and (above[0].isupper() or below[-1] in _ENDS)
        return len(above) >= _NARROWEST_WRAP or (is_cut_short and " " in above)
    return len(above) >= _USUAL_WRAP and (len(below) >= _USUAL_WRAP or below[-1] in _ENDS)


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line of prose without its list markers, and where it starts."""
    open_fence = ""
    for match in LINE.finditer(text := blanked(text, framing(text))):
        line = match[0]
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        elif not _KEPT_WHOLE.match(line) and not _UNDERLINE.match(text, match.end()):
            prose = without_list_markers(line)
            if any(map(str.isalnum, prose)):
                yield match.end() - len(prose), prose


def without_list_markers(line: str) -> str:
    return _LIST_MARKERS.sub("", line, count=1)


def ends_in_abbreviation(text: str) -> bool:
    """Whether the text's last stop belongs to a word such as "Dr." or "etc.", or to an initial."""
    word = text.removesuffix(".").rpartition(" ")[2]
    is_short = word.lower() in _TITLES | _ABBREVIATIONS - {"no"}
    letter = word.rpartition(".")[2]  # "Ph.D." ends in an initial too.
    is_initial = len(letter) == 1 and letter.isupper() and letter != "I"
    return text.endswith(".") and (is_short or is_initial)


def line_sentences(line: str) -> Iterator[tuple[int, int]]:
    """The sentences of one line, as sentencex finds them. Tags around one are no part of it."""
    shown = _without_false_stops(line)
    for found in sentencex.get_sentence_boundaries("en", shown):
        sentence = shown[found["start_index"] : found["end_index"]]
        start = found["end_index"] - len(sentence.lstrip())
        if any(map(str.isalnum, line[start : (end := start + len(sentence.strip()))])):
            yield start, end


def _without_false_stops(line: str) -> str:
    """The line at its own length, with letters in place of the marks that would mislead it."""
    pieces, cursor = [], 0
    for word in split_words(line := without_inline_markup(line)):
        if word.protected and word.text != "*":  # It may close an emphasis.
            joint = _JOINT.fullmatch(word.text)
            end = word.start + joint.start(1) - 1 if joint and _opens(joint[1]) else word.end
            if word.text.endswith(".") and _is_followed_by_opener(line, word.end):
                end -= 1  # "in the U.S. Is it?"
            pieces += [line[cursor : word.start], _NO_LETTER.sub("x", line[word.start : end])]
            cursor = end
    shown = _ABBREVIATED.sub(_abbreviation, "".join(pieces) + line[cursor:])
    shown = _CLOSED_AFTER_STOP.sub(_stop_last, shown)
    # The library cuts nothing between quotes or brackets, but chat and inches leave them open.
    return _INNER_MARK.sub("x", shown)


def _stop_last(found: re.Match[str]) -> str:
    """Moves a stop past its closing marks. It goes if the sentence runs on: "Why?" she said."""
    return "x" * len(found[2]) + (f"x{found[3]}" if found[3] else found[1])


def _abbreviation(found: re.Match[str]) -> str:
    is_last = _is_followed_by_opener(found.string, found.end())
    return "x" * (len(found[0]) - 1) + ("." if is_last else "x")


def _is_followed_by_opener(line: str, at: int) -> bool:
    following = _NEXT_WORD.match(line, at)
    return bool(following and _opens(following[1]))


def _opens(word: str) -> bool:
    """Whether a word after a doubtful stop surely starts a sentence, as "How" and "The" do."""
    first = expand(word)[0]
    return first in STOP_WORDS | {"please"} if word[0].isupper() else first in _TYPED_OPENERS
