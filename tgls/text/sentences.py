"""Find the sentences in a paragraph or a Markdown document."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tgls.text.lexicon import STOP_WORDS, expand
from tgls.text.tables import listed
from tgls.text.words import Word, is_mark, split_words

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*$)|~{3,})")
_KEPT_WHOLE = re.compile(r"\s*+(?:#{1,6}(?:\s|$)|\|)")  # A heading or a table row.
_UNDERLINE = re.compile(r"\r?\n {0,3}(?:={2,}+|-{2,}+)[ \t]*+(?:[\r\n]|$)")
_LIST_MARKERS = re.compile(r"(?:\s*+(?:>|(?:[-*+•]|\d{1,3}[.)]|[a-z]\)|\[[ xX]\])(?=\s|$)))*+\s*")

_ENDS = frozenset(".?!…")
_CLOSERS = frozenset("\"'”’)]*")
_TITLES = listed(__name__, "titles")
_ABBREVIATIONS = listed(__name__, "abbreviations")
NAMES_WITH_A_MARK = ("Yahoo!", "Jeopardy!", "Wham!")

_NARROWEST_WRAP, _USUAL_WRAP = 40, 60  # characters in a full line
_LINE_BREAK = re.compile(r"[ \t]*+\r?\n[ \t>]*+")
_CLOSED = re.compile(r"[.?!…:][\"'”’)\]*]*$")
_DANGLING = listed(__name__, "dangling")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence to rewrite, in order. None crosses a line break.

    White space, list markers, headings, table rows and fenced code lie outside every span.
    """
    return [
        (offset + start, offset + end)
        for offset, line in prose_lines(text)
        for start, end in _sentences(line)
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
    for match in _LINE.finditer(text):
        line = match[0]
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        elif not _KEPT_WHOLE.match(line) and not _UNDERLINE.match(text, match.end()):
            prose = _LIST_MARKERS.sub("", line, count=1)
            if any(map(str.isalnum, prose)):
                yield match.end() - len(prose), prose


def ends_in_abbreviation(text: str) -> bool:
    """Whether the text's last stop belongs to a word such as "Dr." or "etc.", or to an initial."""
    word = text.removesuffix(".").rpartition(" ")[2]
    is_short = word.lower() in _TITLES | _ABBREVIATIONS - {"no"}
    letter = word.rpartition(".")[2]  # "Ph.D." ends in an initial too.
    is_initial = len(letter) == 1 and letter.isupper() and letter != "I"
    return text.endswith(".") and (is_short or is_initial)


def _sentences(line: str) -> Iterator[tuple[int, int]]:
    words = split_words(line)
    first = 0
    for index, word in enumerate(words):
        if index == len(words) - 1 or _ends_sentence(words, index):
            yield words[first].start, word.end
            first = index + 1


def _ends_sentence(words: tuple[Word, ...], index: int) -> bool:
    following = words[index + 1]
    if following.start == words[index].end:
        return False
    stop = index
    while stop > 0 and words[stop].text in _CLOSERS:
        stop -= 1
    mark = words[stop].text
    if words[stop - 1].text + mark in NAMES_WITH_A_MARK:
        return _surely_starts_sentence(words, index + 1) and not following.text.islower()
    if mark in ("?", "!"):
        return stop == index or not following.text.islower()  # "Why?" she asked.
    if mark[-1] not in _ENDS or following.text.islower():
        return False

    # "U.S." is one word with its stop; "Dr" and its stop are two.
    before = mark if words[stop].protected else words[max(stop - 1, 0)].text
    if before.lower() in _TITLES:
        return False
    is_initial = len(before) == 1 and before.isupper()
    if words[stop].protected or is_initial or before.lower() in _ABBREVIATIONS:
        return _surely_starts_sentence(words, index + 1)
    return True


def _surely_starts_sentence(words: tuple[Word, ...], index: int) -> bool:
    """A capitalised function word is not the rest of a name, unless it is the initial "A."."""
    is_initial = index + 1 < len(words) and words[index + 1].text == "."
    word = words[index]
    return not is_mark(word) and not is_initial and expand(word.text)[0] in STOP_WORDS
