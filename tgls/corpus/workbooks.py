"""Reads and writes Excel workbooks.

An .xlsx file goes straight to openpyxl, because pandas reads a cell such as #N/A as missing, and
loads a whole sheet before its size can be checked.
"""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

from tgls.corpus.limits import check_columns, check_line, check_unpacked
from tgls.corpus.lines import open_bytes
from tgls.corpus.tables import (
    HEADER_WITHIN_ROWS,
    IsWanted,
    Row,
    Table,
    header_by_name,
    header_by_shape,
    is_data,
)
from tgls.corpus.typed import NULL, as_text, as_value, parsing
from tgls.errors import UserError
from tgls.runtime.extras import require_extra

_MAX_ROWS, _MAX_CELL_CHARACTERS = 1_048_576, 32_767  # Excel's own
_MAX_EXACT_NUMBER = 1e15  # Excel keeps 15 digits.
_FIRST_YEAR = 1900
# A workbook spells the characters that XML cannot hold as _x000D_.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")

Sheets = dict[str, Iterable[Sequence[object]]]


def read_workbook(path: Path, is_wanted: IsWanted) -> Table:
    """Reads the one sheet that has data, or the one that has the columns sought."""
    with open_bytes(path) as file, parsing(path, "an Excel workbook"):
        check_unpacked(path.stat().st_size, path, is_workbook=True)
        content = BytesIO(file.read())
        values = (_xlsx_sheets if zipfile.is_zipfile(content) else _xls_sheets)(content, path)
    sheets = {title: _rows(path, rows) for title, rows in values.items()}
    starts = {title: list(islice(rows, HEADER_WITHIN_ROWS)) for title, rows in sheets.items()}
    filled = [title for title in starts if starts[title]]
    if not filled:
        return Table(path, [], iter(()))
    titles = [title for title in filled if header_by_name({title: starts[title]}, is_wanted)]
    title, *others = titles or filled
    if others:
        raise UserError(
            f"{path} has several sheets that could hold the data ({', '.join([title, *others])})."
            "\nSave the one that you want as a file of its own."
        )
    start = {title: _padded(starts[title])}
    header = (header_by_name(start, is_wanted) or header_by_shape(start)).header
    rows = _below(header, chain(start[title], sheets[title]))
    return Table(path, header.cells, rows, lacks_header=is_data(header, start[title]))


def write_workbook(
    path: Path, shown: Path, names: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    require_extra(shown, "openpyxl")
    import openpyxl

    texts = [[_TO_ESCAPE.sub(_escape, text) for text in row] for row in (names, *rows)]
    if len(texts) > _MAX_ROWS or any(len(text) > _MAX_CELL_CHARACTERS for text in chain(*texts)):
        raise UserError(
            f"{shown} cannot hold this: a sheet has at most {_MAX_ROWS:,} rows, and a cell "
            f"{_MAX_CELL_CHARACTERS:,} characters.\nWrite CSV or Parquet instead."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row, escaped in zip((names, *rows), texts, strict=True):
        cells = [openpyxl.cell.WriteOnlyCell(sheet, text) for text in escaped]
        for cell, text in zip(cells, row, strict=True):
            cell.data_type = "s"  # openpyxl would store "=1+1" as a formula.
            if _has_excel_type(value := as_value(text)):
                cell.value = value
        sheet.append(cells)
    book.save(path)


def _has_excel_type(value: object) -> bool:
    """Whether a cell can hold the value as something other than text."""
    match value:
        case int() | float() | Decimal():
            return -_MAX_EXACT_NUMBER < value < _MAX_EXACT_NUMBER
        case datetime() | time() if value.tzinfo:
            return False
        case date():
            return value.year >= _FIRST_YEAR
    return isinstance(value, time | timedelta | None)


def _xlsx_sheets(content: BytesIO, path: Path) -> Sheets:
    require_extra(path, "openpyxl")
    import openpyxl

    # `zipfile` reads no more of a member than the size that it declares.
    size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    check_unpacked(size, path, is_workbook=True)
    # It warns of each style and feature that it could not write back.
    warnings.filterwarnings("ignore", module="openpyxl")
    book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # Many programs write wrong ones.
    return {sheet.title: sheet.iter_rows(values_only=True) for sheet in visible}


def _xls_sheets(content: BytesIO, path: Path) -> Sheets:
    require_extra(path, "pandas", "xlrd")
    import pandas as pd

    frames = pd.read_excel(
        content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="xlrd"
    )
    return {title: frame.to_numpy().tolist() for title, frame in frames.items()}


def _rows(path: Path, sheet: Iterable[Sequence[object]]) -> Iterator[Row]:
    """The rows that are not empty, without their empty cells at the end."""
    size = 0
    with parsing(path, "an Excel workbook"):
        for line, values in enumerate(sheet, 1):
            if line > _MAX_ROWS:
                raise UserError(f"{path} has more rows than Excel allows.\nExport it as CSV.")
            cells = [_unescaped(as_text(value)) or NULL for value in values]
            while cells and not cells[-1]:
                cells.pop()
            check_columns(len(cells), path)
            check_line(characters := sum(map(len, cells)), path, line)
            # A workbook stores a text once, however many cells show it.
            check_unpacked(size := size + characters + len(values), path, is_workbook=True)
            if cells:
                yield Row(line, cells)


def _padded(rows: Sequence[Row]) -> list[Row]:
    width = max(len(row.cells) for row in rows)
    return [Row(line, cells + [NULL] * (width - len(cells))) for line, cells in rows]


def _below(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    width = len(header.cells)
    for line, cells in rows:
        cells = (cells + [NULL] * width)[:width]
        if line > header.line and cells != header.cells:
            yield Row(line, cells)


def _escape(match: re.Match[str]) -> str:
    return f"_x{ord(match[0]):04X}_"


def _unescaped(text: str) -> str:
    return as_text(_ESCAPED.sub(lambda m: chr(int(m[1], 16)), text)) if "_x" in text else text
