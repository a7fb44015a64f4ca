"""Corpora, tables and evaluation examples, from files as people save them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from tgls.corpus import gyafc
from tgls.corpus.cells import split_rows
from tgls.corpus.delimited import parse_table
from tgls.corpus.entity_markup import without_rasa_markup
from tgls.corpus.folders import (
    JSON_LINES,
    MAIL,
    PARQUET,
    RASA,
    TABLES,
    WORKBOOKS,
    data_files,
    format_suffix,
)
from tgls.corpus.json_lines import read_json_lines
from tgls.corpus.lines import read_lines
from tgls.corpus.mail import read_mail
from tgls.corpus.normal import collapse
from tgls.corpus.rasa import read_rasa, require_examples
from tgls.corpus.tables import HEADER_WITHIN_ROWS, IsWanted, Row, Table, columns_named, name_key
from tgls.corpus.workbooks import read_workbook
from tgls.errors import UserError
from tgls.runtime.extras import require_extra
from tgls.text.pair import Example

_TEXT_NAME = re.compile("(text|question|sentence|utterance|message|prompt|body)s?|query|source")
_REFERENCE_NAME = re.compile(r"(ref|reference)\d*")
_TEXT_HEADER_WITHIN_LINES = 10
_CHOOSE_COLUMN = "Choose one with --text-column, or with data.text_column in params.yaml."

# A text, its file and its line. A corpus holds millions, and plain tuples cost least.
Placed = tuple[str, Path, int]


def read_placed(
    path: Path,
    column: str | None,
    chosen: dict[Path, str] | None = None,
    *,
    column_is_optional: bool = False,
) -> Iterator[Placed]:
    """A corpus's texts, uncleaned: each line of a plain file, or one column of a table.

    Rasa's files, mail and the plain files of a folder need no column. Each table's column is noted
    in `chosen`.
    """

    def is_wanted(key: str) -> bool:
        if column and key == name_key(column):
            return True
        return (column_is_optional or not column) and bool(_TEXT_NAME.fullmatch(key))

    for file in data_files(path):
        if format_suffix(file) in RASA:
            yield from _rasa_texts(file, is_alone=file == path)
            continue
        table, remedy = _table_or_lines(file, is_wanted), _CHOOSE_COLUMN
        if not isinstance(table, Table):
            if not column or column_is_optional or file != path:
                yield from ((text, file, line) for line, text in enumerate(table, 1))
                continue
            table, remedy = (
                parse_table(file, table, is_wanted),
                f"{remedy} Plain lines need neither.",
            )
        if not table.names:
            continue
        is_optional = column_is_optional or format_suffix(file) in MAIL
        if column and (not is_optional or columns_named(column, table.names)):
            first, *others = table.require_all(column, remedy)
        else:
            remedy = 'Name that one "text".' if is_optional else remedy
            first, others = _text_column(table, remedy), []
        if chosen is not None and table.names[first]:
            chosen[file] = table.names[first]
        for line, cells in table.rows:
            yield cells[first], file, line
            yield from ((cells[index], file, line) for index in others if cells[index])


def read_examples(path: Path) -> list[Example]:
    """Reads sources and their references. Either every source has some, or none has."""
    if references := gyafc.reference_files(path):
        examples = _table_examples(_aligned(references[0].with_name("informal"), references))
    else:
        examples = [example for file in data_files(path) for example in _file_examples(file)]
    if not examples:
        raise UserError(
            f"{path} has no rows.\nGive it a sentence on each line, or rows under the columns "
            "source and reference."
        )
    if len({bool(example.references) for example in examples}) > 1:
        raise UserError(
            f"Only some of the files in {path} have references.\nMove the others out of it."
        )
    return examples


def open_table(path: Path, is_wanted: IsWanted) -> Table:
    """One file as a table, in the format that its name says; delimited text if it says none."""
    suffix = format_suffix(path)
    if suffix in WORKBOOKS + PARQUET + MAIL and path.suffix.lower() == ".gz":
        raise UserError(f"{path} is a {suffix} file inside gzip.\nUnpack it with gunzip.")
    if suffix in WORKBOOKS:
        return read_workbook(path, is_wanted)
    if suffix in PARQUET:
        require_extra(path, "pyarrow")
        from tgls.corpus.parquet import read_parquet

        return read_parquet(path)
    if suffix in JSON_LINES:
        return read_json_lines(path)
    if suffix in RASA:
        return read_rasa(path)
    if suffix in MAIL:
        return read_mail(path)
    return parse_table(path, read_lines(path), is_wanted)


def _rasa_texts(path: Path, *, is_alone: bool = False) -> Iterator[Placed]:
    """The examples without their markup. In a folder, a file of stories or rules may have none."""
    table = read_rasa(path)
    if is_alone:
        require_examples(table)
    return ((without_rasa_markup(row.cells[0]), path, row.line) for row in table.rows)


def _file_examples(path: Path) -> list[Example]:
    def is_wanted(key: str) -> bool:
        return key == "source" or bool(_REFERENCE_NAME.fullmatch(key))

    is_rasa = format_suffix(path) in RASA
    table = (
        (text for text, *_ in _rasa_texts(path)) if is_rasa else _table_or_lines(path, is_wanted)
    )
    if isinstance(table, Table):
        return _table_examples(table)
    return [Example(source, ()) for source in map(collapse, table) if source]


def _aligned(sources: Path, references: Sequence[Path]) -> Table:
    """Files whose lines correspond, as the columns of a table."""
    columns = [list(read_lines(file, keep_controls=True)) for file in (sources, *references)]
    for file, lines in zip(references, columns[1:], strict=True):
        if len(lines) != len(columns[0]):
            raise UserError(
                f"{file} has {len(lines)} lines, but {sources} has {len(columns[0])}.\n"
                "Give each source a reference on the line of the same number."
            )
    rows = (Row(line, list(cells)) for line, cells in enumerate(zip(*columns, strict=True), 1))
    return Table(sources, ["source", *["reference"] * len(references)], rows)


def _table_or_lines(path: Path, is_wanted: IsWanted) -> Table | Iterator[str]:
    """Opens a file as a table if its suffix or a header says so, and otherwise as lines."""
    if format_suffix(path) in TABLES:
        return open_table(path, is_wanted)
    lines = read_lines(path)
    start = list(islice(lines, HEADER_WITHIN_ROWS))
    lines = chain(start, lines)
    return parse_table(path, lines, is_wanted) if _has_header(start, is_wanted) else lines


def _has_header(start: Sequence[str], is_wanted: IsWanted) -> bool:
    """Whether these first lines hold a table's header, and not just sentences with commas."""

    def is_name(cell: str) -> bool:
        key = name_key(cell.strip('" '))
        return is_wanted(key) or key == "id" or bool(_TEXT_NAME.fullmatch(key))

    top = start[:_TEXT_HEADER_WITHIN_LINES]
    names = [name for line in top if "\t" in line for name in line.split("\t")]
    first = re.split("[,;|]", start[0]) if start else []
    if len(first) > 1 and all(re.fullmatch(r'"?[\w-]*"?', name) for name in first):
        names += first
    for delimiter in ",;|":
        rows = list(split_rows(start, delimiter))
        for index, (line, cells) in enumerate(rows):
            fits = [len(row.cells) == len(cells) for row in rows[index + 1 :]]
            share = 0.9 if f"{delimiter} " in start[line - 1] else 0.5
            if line <= len(top) and len(cells) > 1 and sum(fits) > share * len(fits):
                names += cells
    return any(map(is_name, names))


def _text_column(table: Table, remedy: str) -> int:
    named = [index for index, name in enumerate(table.names) if name]
    known = [index for index in named if _TEXT_NAME.fullmatch(name_key(table.names[index]))]
    if len(table.names) == 1:
        return 0
    if not any(_REFERENCE_NAME.fullmatch(name_key(name)) for name in table.names):
        # In a help desk's export, it is the channel that a ticket came by.
        known = [index for index in known if name_key(table.names[index]) != "source"]
    for candidates in (named, known):
        if len(candidates) == 1:
            return candidates[0]
    raise table.column_error("several columns that could hold the text", remedy)


def _table_examples(table: Table) -> list[Example]:
    rows = [row for row in table.rows if any(map(collapse, row.cells))]
    if not rows:
        return []
    source = table.require("source", 'Name the column of sentences to rewrite "source".')
    columns = [i for i, name in enumerate(table.names) if _REFERENCE_NAME.fullmatch(name_key(name))]
    examples = [
        Example(
            collapse(row.cells[source]),
            tuple(text for index in columns if (text := collapse(row.cells[index]))),
        )
        for row in rows
    ]
    has_references = any(example.references for example in examples)
    for row, example in zip(rows, examples, strict=True):
        where = f"{table.path}, line {row.line}"
        if not example.source:
            raise UserError(f"{where}: the source is empty.\nFill it in, or delete the row.")
        if has_references and not example.references:
            raise UserError(
                f'{where}: "{example.source[:60]}" has no reference, but other rows have one.\n'
                "Add one, or delete the row."
            )
    return examples
