"""A table's named columns, and how its header is told from a title above it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tgls.errors import UserError

HEADER_WITHIN_ROWS = 30
_TITLE_ROWS = 4  # More rows than this, as wide as the header and right above it, are data.


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


IsWanted = Callable[[str], bool]  # Knows the keys of the columns sought.
Starts = Mapping[str, Sequence[Row]]  # The first rows, under each way of reading them.


def name_key(name: str) -> str:
    """Column names match whatever their case, padding, underscores or hyphens."""
    return re.sub(r"[\s_\-\u200b]+", "", name).casefold()


def columns_named(name: str, names: Sequence[str]) -> list[int]:
    return [index for index, own in enumerate(names) if name_key(own) == name_key(name)]


@dataclass(frozen=True)
class Table:
    """Column names, and rows with a cell for each. The rows stream, so read them only once."""

    path: Path
    names: list[str]
    rows: Iterator[Row]
    types: Mapping[str, object] = field(default_factory=dict)  # Arrow's, of a Parquet file
    lacks_header: bool = False  # A guess, which serves only to explain an error.

    def find(self, name: str) -> int | None:
        found = columns_named(name, self.names)
        if len(found) > 1:
            raise UserError(
                f'{self.path} has {len(found)} columns named "{name}".\nRename all but one.'
            )
        return found[0] if found else None

    def require(self, name: str, remedy: str) -> int:
        index = self.find(name)
        if index is None:
            raise self.column_error(f'no column "{name}"', remedy)
        return index

    def require_each(self, names: Sequence[str], remedy: str = "") -> list[int]:
        remedy = remedy or f"Give it a header row with the columns {', '.join(names)}."
        return [self.require(name, remedy) for name in names]

    def require_all(self, name: str, remedy: str) -> list[int]:
        """Accepts a name that is repeated exactly, as Jira repeats "Comment" for each comment."""
        found = columns_named(name, self.names)
        return found if len({self.names[i] for i in found}) == 1 else [self.require(name, remedy)]

    def column_error(self, fault: str, remedy: str) -> UserError:
        """Says why no column could be chosen. The cause may be that the names are really data."""
        if self.lacks_header:
            return UserError(
                f"{self.path} has {fault}. Its header seems to be missing, since the first row "
                f"looks like data ({self.found}).\nAdd a first row that names the columns. "
                f"Or, if that row is the header: {remedy}"
            )
        return UserError(f"{self.path} has {fault} ({self.found}).\n{remedy}")

    @property
    def found(self) -> str:
        return "found: " + (", ".join(name[:40] for name in self.names if name) or "no header")


class Layout(NamedTuple):
    reading: str
    header: Row


def header_by_name(starts: Starts, is_wanted: IsWanted) -> Layout | None:
    """The first row that names a wanted column, unless a later one shows it to be a title."""

    def wanted(row: Row) -> int:
        return len({key for key in map(name_key, row.cells) if is_wanted(key)})

    layouts = [
        Layout(reading, row)
        for reading, rows in starts.items()
        for index, row in enumerate(rows)
        if wanted(row)
        and (not _continues_table(row, rows[:index]) or _heads_text(rows, index, is_wanted))
    ]
    return max(
        layouts,
        key=lambda found: (wanted(found.header), found.header.filled > 1, -found.header.line),
        default=None,
    )


def _continues_table(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row goes on from a table above, so that a cell such as "question" is data."""
    below = row
    for earlier in reversed(above):
        if earlier.line + sum(cell.count("\n") for cell in earlier.cells) < below.line - 1:
            return False  # An empty row sets a title apart.
        if earlier.filled >= row.filled:
            asks = any(cell.endswith("?") for cell in (*earlier.cells, *row.cells))
            has_prose = row.filled > 1 and any(cell.count(" ") > 1 for cell in row.cells)
            if row.filled > 2 or asks or has_prose:
                return True
        below = earlier
    return False


def _heads_text(rows: Sequence[Row], index: int, is_wanted: IsWanted) -> bool:
    """Whether the row names a column of sentences and holds no data, whatever is above it."""
    names = rows[index].cells
    columns = [column for column, name in enumerate(names) if is_wanted(name_key(name))]
    others = [name for column, name in enumerate(names) if column not in columns]
    above = [cell for row in rows[:index] for cell in row.cells]
    if index > _TITLE_ROWS or any(cell.endswith("?") for cell in above):
        return False
    if any(re.match(r"\S*\b\d", name) for name in others):  # An id, a date or an amount.
        return False
    for column in columns:
        below = [cell for row in rows[index + 1 :] for cell in row.cells[column:][:1] if cell]
        if 2 * sum(cell.count(" ") > 1 or cell.endswith("?") for cell in below) > len(below):
            return True
    return False


def header_by_shape(starts: Starts) -> Layout:
    """Finds the header when no name is known: the first row that is as wide as most rows."""
    reading = max(starts, key=lambda d: modal_width(starts[d]))
    rows = starts[reading]
    width = modal_width(rows)
    if width > 1:
        full = (row for row in rows if len(row.cells) >= width and any(row.cells[1:]))
        return Layout(reading, next(full, rows[0]))
    reading, rows = next(iter(starts.items()))
    return Layout(reading, _lone_header(rows))


def _lone_header(rows: Sequence[Row]) -> Row:
    """Finds a lone column's name of one or two words. If it has none, the row is at line 0."""
    header = above = Row(0, [""])
    for row in takewhile(lambda row: not row.cells[-1].endswith(("?", ".", "!")), rows[:4]):
        set_apart = not above.line or above.line < row.line - 1 or above.cells[0].startswith("#")
        if set_apart and row.filled == 1 and re.fullmatch(r"[\w-]+( [\w-]+)?", row.cells[0]):
            header = row
        above = row
    return header


def is_data(header: Row, start: Sequence[Row]) -> bool:
    """Whether a supposed header is like the rows below: it repeats a cell, or holds a sentence."""
    below = [row.cells for row in start if row.line > header.line and row.cells != header.cells]
    for column, name in enumerate(header.cells):
        cells = [cell for row in below for cell in row[column:][:1] if cell]
        is_sentence = name.count(" ") > 2 or (" " in name and name.endswith(("?", ".", "!")))
        if name in cells or (is_sentence and 2 * sum(" " in cell for cell in cells) >= len(cells)):
            return True
    return False


def modal_width(rows: Sequence[Row]) -> int:
    """The number of cells in more than half the rows; 1 if there is no such number."""
    width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
    return width if 2 * count > len(rows) else 1
