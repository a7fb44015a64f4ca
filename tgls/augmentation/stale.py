"""Finds the columns that point at a text's words in a way that cannot follow a rewrite."""

import json
import re
from collections.abc import Container, Sequence

from tgls.augmentation.offsets import (
    RULE,
    is_mostly,
    listed,
    marks_words,
    offset_pairs,
    read_items,
    read_span,
)
from tgls.corpus.entity_markup import Span
from tgls.corpus.rows import Rows
from tgls.errors import UserError

_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_TAG = re.compile(r"O|[BIESLU]-\S+")
_POSITION_NAME = re.compile("start|begin|offset|span", re.IGNORECASE)
_ONLY_NUMBERS = re.compile(r"[\[( ]*(\d{1,9})\b[\d\s,.:()\[\]-]*")
_NUMBER_PAIR = re.compile(r"(?<![\w.])(\d{1,9})(?:, ?|:)(\d{1,9})(?![\w.])")
_POSITION_KEY = re.compile(r"""(?:start|begin|offset)\w*["']: \[?(\d{1,9})\b""", re.IGNORECASE)
_TOKEN_KEY = re.compile(r"""["'](?:token_?start|start_?token)\w*["']: \d""", re.IGNORECASE)

Cells = Sequence[tuple[str, str]]  # a column's cells that are not empty, each with its row's text


def refuse_stale_columns(table: Rows, texts: Sequence[str], followed: Container[int]) -> None:
    """`texts` has each row's plain text. The `followed` columns are rewritten along with it."""
    stale = _word_numbers(table, texts)
    columns = [
        [(row[column], text) for row, text in zip(table.rows, texts, strict=True) if row[column]]
        for column in range(len(table.names))
    ]
    for column, (name, cells) in enumerate(zip(table.names, columns, strict=True)):
        is_unknown = column not in followed and (
            _marks_up(cells) or _gives_positions(name, cells) or _gives_spans(cells)
        )
        if is_unknown or _lists_tokens(cells):
            stale.add(column)
    stale |= {end for start, end in offset_pairs(table.names) if start in stale}
    stale |= {
        column
        for column, cells in enumerate(columns)
        if column not in followed and _tags_words(cells, has_tokens=bool(stale))
    }
    if stale:
        names = ", ".join(f'"{table.names[column]}"' for column in sorted(stale))
        raise UserError(
            f"{table.path} has columns that describe single words of the text, and would be wrong "
            f"for a rewrite: {names}.\nLeave them out of the file. To keep entities, give them as "
            f"markup, as in [gold](card), or in the columns start and end. {RULE}"
        )


def _word_numbers(table: Rows, texts: Sequence[str]) -> set[int]:
    """The pairs of columns whose start and end could count the words of every row."""
    found = set()
    for start, end in offset_pairs(table.names):
        spans = [read_span(row[start], row[end]) for row in table.rows]
        if _count_words([(span, text) for span, text in zip(spans, texts, strict=True) if span]):
            found |= {start, end}
    return found


def _count_words(spans: Sequence[tuple[Span, str]]) -> bool:
    """Whether the spans, each with its text, make sense as words' numbers but not as offsets."""
    fit = all(0 <= start < end <= _most_tokens(text) for (start, end), text in spans)
    return bool(spans) and fit and not is_mostly(marks_words(span, text) for span, text in spans)


def _lists_tokens(cells: Cells) -> bool:
    """Whether the cells list the text's words, or entities by their words' numbers."""
    lists = [(cell, text) for cell, text in cells if read_items(cell)]
    return (
        any(_TOKEN_KEY.search(cell) for cell, _ in lists)
        or _count_words([(span, text) for cell, text in lists for span, _ in listed(cell)])
        or is_mostly(_breaks_up(cell, text) for cell, text in lists)
    )


def _marks_up(cells: Cells) -> bool:
    """Whether the cells are the text with markup that TGLS does not know, such as <date>."""
    return is_mostly(
        bool(re.search(r"[<\[{]", cell)) and _breaks_up(cell, text)
        for cell, text in cells
        if cell.strip() != text.strip()
    )


def _breaks_up(cell: str, text: str) -> bool:
    """Whether the cell has all the text's words in order, but not the text in one piece."""
    rest, words = iter(_WORD.findall(cell.casefold())), _WORD.findall(text.casefold())
    is_whole = text.strip() in cell or json.dumps(text.strip(), ensure_ascii=False)[1:-1] in cell
    return len(words) > 1 and not is_whole and all(word in rest for word in words)


def _gives_positions(name: str, cells: Cells) -> bool:
    """Whether numbers under a name such as `answer_start` mostly fall where a word starts."""
    starts = []
    for cell, text in cells:
        own = _ONLY_NUMBERS.fullmatch(cell) if _POSITION_NAME.search(name) else None
        numbers = [own[1]] if own else _POSITION_KEY.findall(cell)
        places = {token.start() for token in _TOKEN.finditer(text)} if numbers else set()
        starts += [int(number) in places for number in numbers if int(number)]
    return is_mostly(starts)


def _gives_spans(cells: Cells) -> bool:
    """Whether pairs of numbers, as in [16, 20] or "16:20:card", mostly mark whole words."""
    return is_mostly(
        marks_words((int(start), int(end)), text)
        for cell, text in cells
        for start, end in _NUMBER_PAIR.findall(cell)
    )


def _tags_words(cells: Cells, *, has_tokens: bool) -> bool:
    """Whether each cell has a tag for each word: as "O B-date", or as a list that long."""
    if is_mostly(" " in cell and all(map(_TAG.fullmatch, cell.split())) for cell, _ in cells):
        return True
    counts = [(len(read_items(cell) or _spaced_numbers(cell)), text) for cell, text in cells]
    fit = is_mostly(max(2, len(t.split())) <= count <= _most_tokens(t) for count, t in counts)
    # A list that is equally long in every row is more likely a vector.
    return fit and (has_tokens or len({count for count, _ in counts}) > 1)


def _spaced_numbers(cell: str) -> list[str]:
    """The numbers in "0 0 1", or in "[0 0 1]" as NumPy prints them."""
    parts = cell.strip("[]").split()
    return parts if all(map(str.isdigit, parts)) else []


def _most_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))
