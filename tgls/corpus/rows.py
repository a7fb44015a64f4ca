"""Reads and writes whole tables, in the format that a file's name asks for."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.corpus.folders import JSON_LINES, PARQUET, RASA, data_files, format_suffix
from tgls.corpus.formulas import defuse
from tgls.corpus.json_lines import write_json_lines
from tgls.corpus.rasa import require_examples
from tgls.corpus.readers import open_table
from tgls.corpus.tables import Table, columns_named, name_key
from tgls.corpus.typed import NULL
from tgls.corpus.workbooks import write_workbook
from tgls.errors import UserError
from tgls.runtime.extras import require_extra
from tgls.runtime.files import replacing

WRITTEN = (".csv", ".tsv", *JSON_LINES, *PARQUET, ".xlsx")


@dataclass(frozen=True)
class Rows:
    path: Path
    names: list[str]
    rows: list[list[str]]
    types: Mapping[str, object]  # as in `Table`

    def find(self, name: str) -> int | None:
        """The place of a column that the table may lack. None also if it has two of that name."""
        found = columns_named(name, self.names)
        return found[0] if len(found) == 1 else None

    def index(self, name: str) -> int:
        """The place of a column, whatever the case and spacing of its name."""
        return Table(self.path, self.names, iter(())).require(name, "Name one of these.")

    def refuse_added(self, added: Sequence[str], command: str, remedy: str) -> None:
        """Refuses a table that already has one of the columns which a command adds."""
        for name in self.names:
            if columns_named(name, added):
                raise UserError(
                    f'{self.path} has a column "{name}", which `tgls {command}` adds.\n{remedy}'
                )


def read_rows(path: Path, required: Sequence[str], remedy: str = "") -> Rows:
    """Every column of a table, or of a folder of tables, whose columns are matched by name."""
    keys = set(map(name_key, required))
    names: dict[tuple[str, int], str] = {}
    types: dict[str, object] = {}
    parts = []
    for file in data_files(path):
        table = open_table(file, keys.__contains__)
        if format_suffix(file) in RASA:
            if file != path and not table.names:
                continue  # It holds stories or rules.
            require_examples(table)
        table.require_each(required, remedy)
        types.update(table.types)
        own = list(map(name_key, table.names))
        places = {(key, own[:index].count(key)): index for index, key in enumerate(own)}
        names |= {column: table.names[i] for column, i in places.items() if column not in names}
        parts.append((places, [row.cells for row in table.rows]))
    rows = [
        [cells[places[column]] if column in places else NULL for column in names]
        for places, part in parts
        for cells in part
    ]
    return Rows(path, list(names.values()), rows, types)


def require_writable(path: Path, names: Sequence[str], rows: Sequence[Sequence[str]] = ()) -> None:
    """Refuses what `write_rows` would, before the work of making rows like these."""
    if path.suffix.lower() not in WRITTEN:
        raise UserError(
            f"{path} does not name a format for tables.\n"
            "End the name with .csv, .tsv, .jsonl, .parquet or .xlsx."
        )
    if path.suffix.lower() in JSON_LINES + PARQUET and len(set(names)) < len(names):
        raise UserError(
            f"{path} cannot hold two columns of one name.\nRename one, or write CSV instead."
        )
    if rows and path.suffix.lower() in (*PARQUET, ".xlsx"):
        with TemporaryDirectory() as folder:
            _write(Path(folder, path.name), path, names, rows, {})


def write_rows(
    path: Path,
    names: Sequence[str],
    rows: Iterable[Sequence[str]],
    types: Mapping[str, object] | None = None,
) -> int:
    """Writes a table. Returns how many cells got an apostrophe, so as not to run as formulas."""
    require_writable(path, names)
    with writing(path) as partial:
        return _write(partial, path, names, list(rows), types or {})


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """As `replacing`, for a file that the user named: a failure is a UserError."""
    try:
        with replacing(path) as partial:
            yield partial
    except OSError as error:
        raise UserError(
            f"{path} cannot be written ({error.strerror or error}).\n"
            "Name a file in a folder that you can write to, with room for it."
        ) from None


def _write(
    file: Path,
    named: Path,
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    types: Mapping[str, object],
) -> int:
    """Writes `file` in the format of the file that the user `named`."""
    suffix = named.suffix.lower()
    if suffix in JSON_LINES:
        write_json_lines(file, names, rows)
    elif suffix in PARQUET:
        require_extra(named, "pyarrow")
        from tgls.corpus.parquet import write_parquet

        write_parquet(file, names, rows, types)
    elif suffix == ".xlsx":
        write_workbook(file, named, names, rows)
    else:
        return _write_delimited(file, "," if suffix == ".csv" else "\t", [names, *rows])
    return 0


def _write_delimited(path: Path, delimiter: str, rows: Sequence[Sequence[str]]) -> int:
    """Writes CSV or TSV. Quotes every cell if quoting only some could be misread."""
    # Spreadsheets in much of Europe split at semicolons, and would find a formula after one.
    doubtful = (";", "|", "\r", "\n", '"', "\t")
    is_plain = all(
        cell == cell.strip() and not any(mark in cell for mark in doubtful)
        for row in rows
        for cell in row
    )
    # Excel takes a file without a byte order mark for Windows-1252.
    encoding = "utf-8" if all(cell.isascii() for row in rows for cell in row) else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(
            file,
            delimiter=delimiter,
            lineterminator="\n",
            quoting=csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL,
        ).writerows([defuse(cell) for cell in row] for row in rows)
    return sum(defuse(cell) != cell for row in rows for cell in row)
