"""Finds the delimiter and the header of a CSV or TSV file, and checks the rows below."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from tgls.corpus.cells import Row, split_rows, tsv_is_quoted, unclosed_quote
from tgls.errors import UserError

DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_HEADER_WITHIN_ROWS = 30
_SEP_LINE = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_MARKDOWN_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)

IsWanted = Callable[[str], bool]


def name_key(name: str) -> str:
    """Column names match whatever their case, padding, underscores or hyphens."""
    return re.sub(r"[\s_\-\u200b]+", "", name).casefold()


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    rows: list[Row]

    def find(self, name: str) -> int | None:
        found = [i for i, own in enumerate(self.names) if name_key(own) == name_key(name)]
        if len(found) > 1:
            raise UserError(
                f'{self.path} has {len(found)} columns named "{name}".\nRename all but one.'
            )
        return found[0] if found else None

    def require(self, name: str, remedy: str) -> int:
        index = self.find(name)
        if index is None:
            raise UserError(f'{self.path} has no column "{name}" ({self.found}).\n{remedy}')
        return index

    @property
    def found(self) -> str:
        return "found: " + (", ".join(name[:40] for name in self.names if name) or "no header")


class _Layout(NamedTuple):
    delimiter: str
    header: Row


def parse_table(path: Path, lines: Iterable[str], is_wanted: IsWanted) -> Table:
    """`is_wanted` knows the keys of the columns sought, which tells the header from a title."""
    text = "".join(f"{line}\n" for line in lines)
    if fenced := _MARKDOWN_FENCE.fullmatch(text):
        text = fenced[1]
    delimiters = sorted(DELIMITERS, key=lambda d: d != ("," if _is_csv(path) else "\t"))
    if declared := _SEP_LINE.match(text):
        delimiters, text = [declared[1]], text[declared.end() :]
    starts = {d: list(islice(split_rows(text, d), _HEADER_WITHIN_ROWS)) for d in delimiters}
    if not all(starts.values()):
        return Table(path, [], [])
    delimiter, header = _layout_by_name(starts, is_wanted) or _layout_by_shape(starts)
    if delimiter == "," and len(header.cells) == 1 and _modal_width(starts[","]) == 1:
        delimiter = "\n"  # One column has nothing to separate, so its commas are text.
    rows = _rows_below(path, text, _Layout(delimiter, header))
    return Table(path, header.cells, [_fitted(path, row, header, delimiter) for row in rows])


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _layout_by_name(starts: dict[str, list[Row]], is_wanted: IsWanted) -> _Layout | None:
    """The first row that names a wanted column, unless a later one shows it to be a title."""

    def wanted(row: Row) -> int:
        return len({key for key in map(name_key, row.cells) if is_wanted(key)})

    layouts = [
        _Layout(delimiter, row)
        for delimiter, rows in starts.items()
        for index, row in enumerate(rows)
        if wanted(row) and not _continues_table(row, rows[:index])
    ]
    return max(
        layouts,
        key=lambda found: (wanted(found.header), found.header.filled > 1, -found.header.line),
        default=None,
    )


def _continues_table(row: Row, above: Sequence[Row]) -> bool:
    """A cell such as "question" is a value, not a name, below a row of the same table."""
    if not above or above[-1].line < row.line - 1 or above[-1].filled < row.filled:
        return False
    return row.filled > 2 or any(cell.endswith("?") for cell in (*above[-1].cells, *row.cells))


def _layout_by_shape(starts: dict[str, list[Row]]) -> _Layout:
    """With no name to go by, the header is the first row as wide as most rows."""
    delimiter = max(starts, key=lambda d: _modal_width(starts[d]))
    rows = starts[delimiter]
    width = _modal_width(rows)
    if width > 1:
        full = (row for row in rows if len(row.cells) >= width and any(row.cells[1:]))
        return _Layout(delimiter, next(full, rows[0]))
    delimiter, rows = next(iter(starts.items()))
    return _Layout(delimiter, _lone_header(rows))


def _lone_header(rows: Sequence[Row]) -> Row:
    """A name of one or two words, first or below a title. One column may also have no header."""
    header = above = Row(0, [""])
    for row in takewhile(lambda row: not row.cells[-1].endswith(("?", ".", "!")), rows[:4]):
        set_apart = not above.line or above.line < row.line - 1 or above.cells[0].startswith("#")
        if set_apart and row.filled == 1 and re.fullmatch(r"[\w-]+( [\w-]+)?", row.cells[0]):
            header = row
        above = row
    return header


def _modal_width(rows: Sequence[Row]) -> int:
    """The number of cells in more than half the rows; 1 if there is no such number."""
    width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
    return width if 2 * count > len(rows) else 1


def _rows_below(path: Path, text: str, layout: _Layout) -> list[Row]:
    delimiter, header = layout
    if delimiter != "\t" and (line := unclosed_quote(text, delimiter)):
        raise UserError(
            f'{path}, line {line}: a cell opens with " and is never closed.\n'
            'Close the quote, and write a " inside a quoted cell as "".'
        )
    rows = split_rows(text, delimiter, quoting=delimiter != "\t" or tsv_is_quoted(text))
    # Joined exports repeat their header.
    return [row for row in rows if row.line > header.line and row.cells != header.cells]


def _fitted(path: Path, row: Row, header: Row, delimiter: str) -> Row:
    """The row at the header's width. Only empty cells and unnamed columns may differ."""
    width = len(header.cells)
    if len(row.cells) == width:
        return row
    if any(row.cells[width:]) or any(header.cells[len(row.cells) :]):
        raise UserError(
            f"{path}, line {row.line}: expected {width} cells like the header, "
            f"found {len(row.cells)}.\nGive the row a cell for each column or delete it, and put "
            f"double quotes around text that holds {DELIMITERS.get(delimiter, delimiter)}."
        )
    return Row(row.line, (row.cells + [""] * width)[:width])
