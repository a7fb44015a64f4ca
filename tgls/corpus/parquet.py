"""Parquet files, a row group at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tgls.corpus.cells import Row
from tgls.corpus.limits import check_columns, check_line, check_unpacked
from tgls.corpus.lines import open_bytes
from tgls.corpus.tables import Table
from tgls.corpus.typed import as_text, library, parsing

_BYTES_FOR_A_VALUE = 4  # A run of equal values takes no room in the file, but does once read.
_ROWS_AT_ONCE = 1024


def read_parquet(path: Path) -> Table:
    parquet = library("pyarrow.parquet", path)
    with open_bytes(path) as file, parsing(path, "Parquet"):
        metadata = parquet.read_metadata(file)
        names = metadata.schema.to_arrow_schema().names
        check_columns(metadata.num_columns, path)
        size = 0
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                size += max(chunk.total_uncompressed_size, _BYTES_FOR_A_VALUE * chunk.num_values)
        check_unpacked(size, path)
    leaves = [metadata.schema.column(index).path for index in range(metadata.num_columns)]
    return Table(path, names, _rows(path, leaves))


def write_parquet(
    path: Path, shown: Path, names: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    arrow, parquet = library("pyarrow", shown), library("pyarrow.parquet", shown)
    columns = [arrow.array([row[i] for row in rows], arrow.string()) for i in range(len(names))]
    with path.open("wb") as file:
        parquet.write_table(arrow.table(columns, names=list(names)), file)


def _rows(path: Path, leaves: list[str]) -> Iterator[Row]:
    """Text stays in its dictionary until it is measured: one long value may fill every row."""
    parquet, line, size = library("pyarrow.parquet", path), 0, 0
    with open_bytes(path) as file, parsing(path, "Parquet"):
        reader = parquet.ParquetFile(file, read_dictionary=leaves)
        for index in range(reader.num_row_groups):
            group = reader.read_row_group(index, use_threads=False)
            size += sum(_text_bytes(chunk, path) for column in group for chunk in column.chunks)
            check_unpacked(size, path)
            for batch in group.to_batches(_ROWS_AT_ONCE):
                for values in zip(*map(_values, batch.columns), strict=True):
                    line, cells = line + 1, list(map(as_text, values))
                    check_line(sum(map(len, cells)), path, line)
                    yield Row(line, cells)


def _text_bytes(array: Any, path: Path) -> int:
    """The size of the text in an array, with its dictionaries spelt out."""
    types, compute = library("pyarrow", path).types, library("pyarrow.compute", path)
    if types.is_struct(array.type):
        return sum(_text_bytes(field, path) for field in array.flatten())
    if types.is_nested(array.type):
        return _text_bytes(array.values, path)
    if not types.is_dictionary(array.type) or types.is_primitive(array.type.value_type):
        return 0
    return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0


def _values(array: Any) -> list[object]:
    is_dictionary = str(array.type).startswith("dictionary")
    return (array.dictionary_decode() if is_dictionary else array).to_pylist()
