"""Finds the delimiter and the header of a CSV or TSV file, and checks the rows as they stream."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tgls.corpus import limits
from tgls.corpus.cells import split_rows, tsv_is_quoted, typed_rows, unquoted
from tgls.corpus.folders import format_suffix
from tgls.corpus.formulas import restore
from tgls.corpus.tables import (
    HEADER_WITHIN_ROWS,
    IsWanted,
    Row,
    Table,
    header_by_name,
    header_by_shape,
    is_data,
    modal_width,
)
from tgls.errors import UserError

DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_SAMPLE_CHARACTERS = 500_000
_SEP_LINE = re.compile(r'"?sep=([^"])"?[,;\t]*', re.IGNORECASE)
_COMMA_IN_PROSE = re.compile(r'(?<![\d"]), (?=[a-z]|I\b)')
_MARKDOWN_FENCE = re.compile(r"```\w*")


def parse_table(path: Path, lines: Iterable[str], is_wanted: IsWanted) -> Table:
    lines = iter(lines)
    start = _sample(lines) or [""]
    if _MARKDOWN_FENCE.fullmatch(start[0]):
        lines = ("" if line.strip() == "```" else line for line in chain([""], start[1:], lines))
        start = _sample(lines)
    likeliest = "," if format_suffix(path) == ".csv" else "\t"
    delimiters = sorted(DELIMITERS, key=lambda delimiter: delimiter != likeliest)
    if declared := _SEP_LINE.fullmatch(start[0]):
        delimiters, start[0] = [declared[1]], ""
    starts = {d: _first_rows(start, d) for d in delimiters}
    if not all(starts.values()):
        if any(line.strip(' \t",;|') for line in lines):
            raise UserError(f"{path} starts with a great many empty rows.\nDelete them.")
        return Table(path, [], iter(()))
    shapes = starts
    if "," in starts and len(starts[","][0].cells) == 1 < modal_width(starts[","]):
        # Below a lone cell, the commas of sentences make no columns.
        prose = _first_rows((_COMMA_IN_PROSE.sub(" ", line) for line in start), ",")
        if 2 * sum(len(row.cells) == 1 for row in prose) > len(prose):
            shapes = starts | {",": prose}
    delimiter, header = header_by_name(starts, is_wanted) or header_by_shape(shapes)
    limits.check_columns(len(header.cells), path)
    lacks_header = is_data(header, starts[delimiter])
    if delimiter == "," and len(header.cells) == 1 and modal_width(shapes[","]) == 1:
        delimiter = "\0"  # No line holds a NUL, so the commas of a lone column stay text.
    rows = _rows_below(path, chain(start, lines), delimiter, header)
    return Table(path, [restore(name) for name in header.cells], rows, lacks_header=lacks_header)


def _first_rows(lines: Iterable[str], delimiter: str) -> list[Row]:
    return list(islice(split_rows(lines, delimiter), HEADER_WITHIN_ROWS))


def _sample(lines: Iterator[str]) -> list[str]:
    """Takes enough lines to judge a file by. If it can, it stops outside any quotes."""
    sample, size, quotes = [], 0, 0
    for line in lines:
        sample.append(line)
        size, quotes = size + len(line) + 1, quotes + line.count('"')
        if size > _SAMPLE_CHARACTERS + quotes % 2 * limits.MAX_LINE_CHARACTERS:
            break
    return sample


def _rows_below(path: Path, lines: Iterator[str], delimiter: str, header: Row) -> Iterator[Row]:
    rows = _tsv_rows(lines) if delimiter == "\t" else unquoted(_csv_rows(path, lines, delimiter))
    for row in rows:
        # Joined exports repeat their header.
        if row.line > header.line and row.cells != header.cells:
            if len(row.cells) != len(header.cells):
                row = _fitted(path, row, header, delimiter)
            row.cells[:] = map(restore, row.cells)
            yield row


def _csv_rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    """Streams the rows as they were typed, and refuses one with an unclosed quote."""
    for row in typed_rows(lines, delimiter):
        for cell in row.cells:
            if cell[:1] == '"' and cell.count('"') == 1:
                raise UserError(
                    f'{path}, line {row.line}: a cell opens with " and is not closed, or not '
                    f"within {limits.MAX_LINE_CHARACTERS:,} characters.\n"
                    'Close the quote, and write a " inside a quoted cell as "".'
                )
        yield row


def _tsv_rows(lines: Iterator[str]) -> Iterator[Row]:
    """Streams TSV rows. The first stretch that has a quote in it decides what quotes mean."""
    above: list[str] = []
    done = 0
    while sample := _sample(lines):
        has_quotes = any('"' in line for line in sample)
        quoting = has_quotes and tsv_is_quoted(above + sample)
        rows = typed_rows(chain(sample, lines) if has_quotes else sample, "\t", quoting=quoting)
        for row in unquoted(rows) if quoting else rows:
            yield Row(done + row.line, row.cells)
        done, above = done + len(sample), sample[-1:]


def _fitted(path: Path, row: Row, header: Row, delimiter: str) -> Row:
    """Pads or trims a row to the header's width. Refuses to lose text or pad a named column."""
    width = len(header.cells)
    if any(row.cells[width:]) or any(header.cells[len(row.cells) :]):
        raise UserError(
            f"{path}, line {row.line}: expected {width} cells like the header, "
            f"found {len(row.cells)}.\nGive the row a cell for each column or delete it, and put "
            f"double quotes around text that holds {DELIMITERS.get(delimiter, delimiter)}."
        )
    return Row(row.line, (row.cells + [""] * width)[:width])
