"""Delimited text to rows of cells.

The `csv` module cannot say whether a cell was quoted, which is what tells the two kinds of TSV
apart, and it refuses long cells unless a process-wide limit is raised.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def split_rows(text: str, delimiter: str, *, quoting: bool = True) -> Iterator[Row]:
    """The rows that are not empty, with trimmed cells. `text` ends with a line break."""
    row, line = Row(1, []), 1
    for match in _cell_pattern(delimiter, quoting).finditer(text):
        quoted, bare, end = match.groups()
        row.cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
        line += match[0].count("\n")
        if end == "\n":
            if row.filled:
                yield row
            row = Row(line, [])


def unclosed_quote(text: str, delimiter: str) -> int | None:
    """The line of the first cell that opens a quote and does not close it."""
    for match in _cell_pattern(delimiter, True).finditer(text):
        bare = (match[2] or "").strip()
        if bare.startswith('"') and bare.count('"') == 1:
            return text.count("\n", 0, match.start()) + 1
    return None


def tsv_is_quoted(text: str) -> bool:
    """Whether a spreadsheet quoted these cells, or each `"` is part of the text."""
    if '"' not in text:
        return False
    matches = _cell_pattern("\t", True).findall(text)
    quoted = [cell for cell, _, _ in matches if cell]
    if not quoted:
        return '""' in text and not any('"' in bare for _, bare, _ in matches)
    if _is_rectangular(text, quoting=False):
        # Two stray quotes on different rows look like one cell that holds those rows.
        if any("\t" in cell and "\n" in cell for cell in quoted):
            return False
    elif _is_rectangular(text, quoting=True):
        return True
    if any('"' in bare for _, bare, _ in matches):
        return False
    # A writer quotes either the cells that need it, or all text, the header included.
    return text.lstrip().startswith('"') or any(re.search('["\t\n,]', cell) for cell in quoted)


def _is_rectangular(text: str, *, quoting: bool) -> bool:
    return len({len(row.cells) for row in split_rows(text, "\t", quoting=quoting)}) == 1


def _cell_pattern(delimiter: str, quoting: bool) -> re.Pattern[str]:
    """Groups: a quoted cell's inside or a bare cell, then the character that ends it."""
    ends = re.escape(delimiter) + "\n"
    quoted = ' *+"((?:[^"]++|"")*+)" *+' if quoting else "(?!)()"
    return re.compile(f"(?:{quoted}|([^{ends}]*+))([{ends}])")
