"""Splits lines of delimited text into rows of cells.

The `csv` module finds where each cell ends. The cell is then taken from the line as it was typed,
because `csv` would drop the quotes of a bare cell such as `"Pending" means what?`.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, islice, tee

from tgls.corpus import limits
from tgls.corpus.tables import Row

_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_QUOTED_HEADER = re.compile(r'\s*+"[^"\t\n]*+"(?:\t"[^"\t\n]*+")*+\n')


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Streams the rows that are not empty. A quote that is never closed is text."""
    return unquoted(typed_rows(lines, delimiter))


def typed_rows(lines: Iterable[str], delimiter: str, *, quoting: bool = True) -> Iterator[Row]:
    """Streams rows whose cells keep their quotes, and lose the space around them.

    Without `quoting`, a cell ends at every delimiter and line break, even between quotes.
    """
    (rest,), line = tee(lines, 1), 1
    for text in rest:
        cells, more = text.split(delimiter), 0
        if quoting and '"' in text and (found := _csv_cells(chain([text], copy(rest)), delimiter)):
            cells, more = found, len(list(islice(rest, "".join(found).count("\n"))))
        if any(cells := [cell.strip() for cell in cells]):
            yield Row(line, cells)
        line += 1 + more


def unquoted(rows: Iterable[Row]) -> Iterator[Row]:
    """Takes the quotes off each quoted cell, and leaves out the rows that are then empty."""
    for row in rows:
        if '"' in "".join(row.cells):
            row.cells[:] = (c[1:-1].replace('""', '"') if _is_quoted(c) else c for c in row.cells)
        if any(row.cells):
            yield row


def tsv_is_quoted(lines: Sequence[str]) -> bool:
    """Whether a spreadsheet quoted these cells, or each `"` is part of the text."""
    text = "".join(f"{line}\n" for line in lines)
    rows = list(typed_rows(lines, "\t"))
    quoted = [cell[1:-1] for row in rows for cell in row.cells if _is_quoted(cell) and cell != '""']
    has_bare_quote = any('"' in cell and not _is_quoted(cell) for row in rows for cell in row.cells)
    if not quoted:
        return '""' in text and not has_bare_quote
    # These hold even if someone has since typed in a row with bare quotes.
    if _QUOTED_HEADER.match(text) or any('""' in cell and "\n" not in cell for cell in quoted):
        return True
    if _have_one_width(typed_rows(lines, "\t", quoting=False)):
        # Two stray quotes on different rows look like one cell that holds those rows.
        if not text.startswith('"') and any("\t" in cell and "\n" in cell for cell in quoted):
            return False
    elif _have_one_width(split_rows(lines, "\t")):
        return True
    # A writer quotes either the cells that need it, or all text, the header included.
    return not has_bare_quote and (
        text.lstrip().startswith('"') or any(re.search('["\t\n,]', cell) for cell in quoted)
    )


def _csv_cells(lines: Iterator[str], delimiter: str) -> list[str] | None:
    """The first row's cells as typed. None if it is too long, or a stray quote joins cells."""
    lines, typed = tee(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    usual_limit = csv.field_size_limit(limits.MAX_LINE_CHARACTERS)  # It holds for the process.
    try:
        values = next(reader)
    except csv.Error:
        return None
    finally:
        csv.field_size_limit(usual_limit)
    text = "\n".join(islice(typed, reader.line_num))
    pieces = iter(text.split(delimiter))
    cells = [delimiter.join(islice(pieces, value.count(delimiter) + 1)) for value in values]
    is_stray = any((delimiter in c or "\n" in c) and not _is_quoted(c.strip()) for c in cells)
    return None if is_stray or len(text) > limits.MAX_LINE_CHARACTERS else cells


def _is_quoted(cell: str) -> bool:
    return cell[:1] == '"' and bool(_QUOTED.fullmatch(cell))


def _have_one_width(rows: Iterable[Row]) -> bool:
    return len({len(row.cells) for row in rows}) == 1
