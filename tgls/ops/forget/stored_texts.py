"""Reads the texts in any stored file. Content tells the format: DVC's objects have no suffix."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path

from tgls.corpus.entity_markup import without_markup
from tgls.corpus.folders import RASA
from tgls.corpus.lines import read_lines
from tgls.corpus.mail import mail_texts
from tgls.corpus.parquet import read_parquet
from tgls.corpus.rasa import read_rasa
from tgls.corpus.typed import parsing
from tgls.errors import UserError

_DELIMITERS = ",;\t|"
_LINES_SNIFFED = 20
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NLU_KEY = re.compile(r"""\bnlu["']? *:""")
_BEFORE_AN_EXAMPLE = re.compile(r"^[\s#-]*(?:text:)?")


def texts_in(path: Path) -> Iterator[str]:
    """Yields a file's lines, cells and JSON strings, some twice. UserError if it is unreadable."""
    with path.open("rb") as file:
        start = file.read(16)
    if start[4:10] == b'\0\0\0\0{"':  # safetensors
        return
    if start.startswith(b"PAR1"):
        yield from (cell for row in read_parquet(path).rows for cell in row.cells)
    elif start.startswith(_WORKBOOK_STARTS):
        yield from _workbook_texts(path)
    elif start == b"SQLite format 3\0":
        yield from _database_texts(path)
    elif path.suffix == ".html":
        yield from _page_texts(path)
    elif path.suffix == ".json":
        yield from _unwrapped(path.read_text(encoding="utf-8", errors="replace"))
    else:
        yield from mail_texts(path)
        if path.suffix in RASA:  # YAML may wrap a text over several lines.
            yield "\n".join(read_lines(path))
        yield from _line_texts(path)
        if any(map(_NLU_KEY.search, read_lines(path))):
            yield from _rasa_texts(path)


def strings_in(value: object) -> Iterator[str]:
    """The strings and whole numbers anywhere among a JSON value's values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        yield f"{value:.0f}" if isinstance(value, float) else str(value)
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings_in(child)


def _unwrapped(text: str) -> Iterable[str]:
    """The strings in a text that is JSON, and otherwise the text."""
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return list(strings_in(json.loads(text, strict=False)))
    return [text]


def _line_texts(path: Path) -> Iterator[str]:
    for line in read_lines(path):
        yield from _unwrapped(line)
    start = "".join(islice(read_lines(path), _LINES_SNIFFED))
    for delimiter in _DELIMITERS:
        if delimiter in start and not start.startswith("{"):
            rows = csv.reader((f"{line}\n" for line in read_lines(path)), delimiter=delimiter)
            while True:
                # A stray quote in plain text makes one endless cell. The reader goes on after it.
                with suppress(csv.Error):
                    yield from (cell for row in rows for cell in row)
                    break


def _rasa_texts(path: Path) -> Iterator[str]:
    """Yields each example as it was typed, and without its markup as a model learns it.

    Each line counts as one too, since the file may be broken, or an example commented out.
    """
    examples = [_BEFORE_AN_EXAMPLE.sub("", line).strip() for line in read_lines(path)]
    with suppress(UserError):
        examples += [row.cells[0] for row in read_rasa(path).rows]
    for example in dict.fromkeys(examples):
        yield from {example, without_markup(example)}


def _workbook_texts(path: Path) -> Iterator[str]:
    """Yields the texts of every sheet, although a corpus is read from only one."""
    import pandas as pd

    with parsing(path, "an Excel workbook"), path.open("rb") as file:
        sheets = pd.read_excel(file, sheet_name=None, header=None)
    for sheet in sheets.values():
        yield from strings_in(sheet.to_numpy().tolist())


def _database_texts(path: Path) -> Iterator[str]:
    uri = f"{path.absolute().as_uri()}?mode=ro"
    with parsing(path, "SQLite"), closing(sqlite3.connect(uri, uri=True)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for row in database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""'))):
                for cell in strings_in(list(row)):
                    yield from _unwrapped(cell)


class _Page(HTMLParser):
    """Collects each run of text, and each block's text without the markup inside it."""

    _INLINE = frozenset(("a", "b", "code", "del", "em", "i", "ins", "mark", "span", "strong"))

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[list[str]] = [[]]

    def handle_data(self, data: str) -> None:
        self.blocks[-1].append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in self._INLINE:
            self.blocks.append([])


def _page_texts(path: Path) -> Iterator[str]:
    page = _Page()
    page.feed(path.read_text(encoding="utf-8", errors="replace"))
    page.close()
    for block in page.blocks:
        for text in {"".join(block), *block}:
            yield from _unwrapped(text)
