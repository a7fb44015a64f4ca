"""Corpora, tables and evaluation examples, from files as people save them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from tgls.corpus.lines import read_lines
from tgls.corpus.tables import IsWanted, Table, name_key, parse_table
from tgls.errors import UserError

__all__ = ["Example", "read_columns", "read_examples", "read_lines", "read_texts"]

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_TEXT_NAME = re.compile("(text|question|sentence|utterance|message|prompt|body)s?|query|source")
_REFERENCE_NAME = re.compile(r"(ref|reference)\d*")
# Terminal colour codes, the soft hyphen, the zero-width space and the byte order mark.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\xad\u200b\ufeff]")
_CHOOSE_COLUMN = "Choose one with --text-column, or with data.text_column in params.yaml."


class Example(NamedTuple):
    source: str
    references: tuple[str, ...]


def read_texts(path: Path, column: str | None) -> Iterator[str]:
    """A corpus's texts, uncleaned: each line of a plain file, or one column of a table."""

    def is_wanted(key: str) -> bool:
        return key == name_key(column) if column else bool(_TEXT_NAME.fullmatch(key))

    is_table, lines = _sniff(path, is_wanted)
    if not is_table and not column:
        yield from lines
        return
    table = parse_table(path, lines, is_wanted)
    if table.names:
        remedy = _CHOOSE_COLUMN if is_table else f"{_CHOOSE_COLUMN} Plain lines need neither."
        index = table.require(column, remedy) if column else _text_column(table)
        yield from (row.cells[index] for row in table.rows)


def read_columns(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> list[dict[str, str]]:
    """Rows keyed by the names asked for. An optional column that the file lacks has no key."""
    keys = {name_key(name) for name in (*required, *optional)}
    table = parse_table(path, read_lines(path), lambda key: key in keys)
    remedy = f"Give it a header row with the columns {', '.join(required)}."
    indices = {name: table.require(name, remedy) for name in required}
    indices |= {name: index for name in optional if (index := table.find(name)) is not None}
    return [{name: row.cells[index] for name, index in indices.items()} for row in table.rows]


def read_examples(path: Path) -> list[Example]:
    """Sources, with references either for all of them or for none."""

    def is_wanted(key: str) -> bool:
        return key == "source" or bool(_REFERENCE_NAME.fullmatch(key))

    is_table, lines = _sniff(path, is_wanted)
    if is_table:
        examples = _table_examples(parse_table(path, lines, is_wanted))
    else:
        examples = [Example(source, ()) for source in map(collapse, lines) if source]
    if not examples:
        raise UserError(
            f"{path} has no rows.\nGive it a sentence on each line, or rows under the columns "
            "source and reference."
        )
    return examples


def collapse(text: str) -> str:
    """One line with single spaces, free of the invisible marks that pasting leaves."""
    return " ".join(_INVISIBLE.sub("", text).split())


def _sniff(path: Path, is_wanted: IsWanted) -> tuple[bool, Iterator[str]]:
    """Whether the file is a table, and its lines. Spreadsheets also save tables as .txt."""
    lines = read_lines(path)
    start = list(islice(lines, 10))
    names = [name for line in start if "\t" in line for name in line.split("\t")]
    first = re.split("[,;|]", start[0]) if start else []
    if len(first) > 1 and all(re.fullmatch(r'"?[\w-]*"?', name) for name in first):
        names += first
    has_header = any(is_wanted(name_key(name.strip('" '))) for name in names)
    return has_header or path.suffix.lower() in _TABLE_SUFFIXES, chain(start, lines)


def _text_column(table: Table) -> int:
    named = [index for index, name in enumerate(table.names) if name]
    known = [index for index in named if _TEXT_NAME.fullmatch(name_key(table.names[index]))]
    if len(table.names) == 1:
        return 0
    for candidates in (named, known):
        if len(candidates) == 1:
            return candidates[0]
    raise UserError(
        f"{table.path} has several columns that could hold the text ({table.found}).\n"
        f"{_CHOOSE_COLUMN}"
    )


def _table_examples(table: Table) -> list[Example]:
    if not table.rows:
        return []
    source = table.require("source", 'Name the column of sentences to rewrite "source".')
    columns = [i for i, name in enumerate(table.names) if _REFERENCE_NAME.fullmatch(name_key(name))]
    examples = [
        Example(
            collapse(row.cells[source]),
            tuple(text for index in columns if (text := collapse(row.cells[index]))),
        )
        for row in table.rows
    ]
    has_references = any(example.references for example in examples)
    for row, example in zip(table.rows, examples, strict=True):
        where = f"{table.path}, line {row.line}"
        if not example.source:
            raise UserError(f"{where}: the source is empty.\nFill it in, or delete the row.")
        if has_references and not example.references:
            raise UserError(
                f'{where}: "{example.source[:60]}" has no reference, but other rows have one.\n'
                "Add one, or delete the row."
            )
    return examples
