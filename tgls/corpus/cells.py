"""Lines of delimited text to rows of cells.

The `csv` module cannot say whether a cell was quoted, which is what tells the two kinds of TSV
apart, and it refuses long cells unless a process-wide limit is raised.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tgls.corpus import limits

_OPEN_QUOTE = re.compile(r' *+"(?:[^"]++|"")*+\Z')
_QUOTED_HEADER = re.compile(r'\s*+"[^"\t\n]*+"(?:\t"[^"\t\n]*+")*+\n')


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class UnclosedQuote(Exception):
    """Its argument is the line on which the quote opens."""


def split_rows(
    lines: Iterable[str], delimiter: str, *, quoting: bool = True, strict: bool = False
) -> Iterator[Row]:
    """Streams the rows that are not empty. Space around a cell goes, unless it is in quotes.

    A quote that is never closed is text, or with `strict` raises UnclosedQuote.
    """
    pattern, source, line = _cell_pattern(delimiter), iter(lines), 1
    for text in source:
        if not quoting or '"' not in text:
            if any(cells := [cell.strip() for cell in text.split(delimiter)]):
                yield Row(line, cells)
            line += 1
            continue
        row, text, at, room = Row(line, []), text + "\n", 0, limits.MAX_LINE_CHARACTERS
        while at < len(text):
            match = pattern.match(text, at)
            if match and match[1] is None and _OPEN_QUOTE.match(text, at):
                more = _through_next_quote(source, room)
                text, room = text[at:] + more, room - len(more)
                match = pattern.match(text)
            assert match  # The text ends with a line break, which ends any bare cell.
            quoted, bare, end = match.groups()
            cell = bare.strip() if quoted is None else quoted.replace('""', '"')
            if strict and quoted is None and cell.startswith('"') and cell.count('"') == 1:
                raise UnclosedQuote(line)
            row.cells.append(cell)
            at, line = match.end(), line + match[0].count("\n")
            if end == "\n":
                if any(row.cells):
                    yield row
                row = Row(line, [])


def tsv_is_quoted(lines: Sequence[str]) -> bool:
    """Whether a spreadsheet quoted these cells, or each `"` is part of the text."""
    text = "".join(f"{line}\n" for line in lines)
    matches = _cell_pattern("\t").findall(text)
    quoted = [cell for cell, _, _ in matches if cell]
    if not quoted:
        return '""' in text and not any('"' in bare for _, bare, _ in matches)
    # These hold even if someone has since typed in a row with bare quotes.
    if _QUOTED_HEADER.match(text) or any('""' in cell and "\n" not in cell for cell in quoted):
        return True
    if _is_rectangular(lines, quoting=False):
        # Two stray quotes on different rows look like one cell that holds those rows.
        if not text.startswith('"') and any("\t" in cell and "\n" in cell for cell in quoted):
            return False
    elif _is_rectangular(lines, quoting=True):
        return True
    if any('"' in bare for _, bare, _ in matches):
        return False
    # A writer quotes either the cells that need it, or all text, the header included.
    return text.lstrip().startswith('"') or any(re.search('["\t\n,]', cell) for cell in quoted)


def _through_next_quote(lines: Iterator[str], room: int) -> str:
    """The lines up to one that can close a quoted cell, or as many as there is room for."""
    taken = []
    while room > 0 and (line := next(lines, None)) is not None:
        taken.append(f"{line}\n")
        room -= len(line) + 1
        if '"' in line.replace('""', ""):
            break
    return "".join(taken)


def _is_rectangular(lines: Sequence[str], *, quoting: bool) -> bool:
    return len({len(row.cells) for row in split_rows(lines, "\t", quoting=quoting)}) == 1


def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    """Groups: a quoted cell's inside or a bare cell, then the character that ends it."""
    ends = re.escape(delimiter) + "\n"
    return re.compile(f'(?: *+"((?:[^"]++|"")*+)" *+|([^{ends}]*+))([{ends}])')
