"""Reads and writes Parquet files with pyarrow."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as arrow
from pyarrow import compute, parquet

from tgls.corpus.limits import check_columns, check_line, check_unpacked
from tgls.corpus.lines import open_bytes
from tgls.corpus.tables import Row, Table
from tgls.corpus.typed import Typed, as_text, as_value, parsing

_BYTES_FOR_A_VALUE = 4  # A run of equal values takes no room in the file, but does once read.
_ROWS_AT_ONCE, _DELTA_ROWS_AT_ONCE = 1024, 64
_DELTA_TEXT = frozenset(("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"))


def read_parquet(path: Path) -> Table:
    with open_bytes(path) as file, parsing(path, "Parquet"):
        metadata = parquet.read_metadata(file)
        schema = metadata.schema.to_arrow_schema()
        check_columns(metadata.num_columns, path)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    sizes = (max(c.total_uncompressed_size, _BYTES_FOR_A_VALUE * c.num_values) for c in chunks)
    check_unpacked(sum(sizes), path)
    types = {field.name: field.type for field in schema}
    return Table(path, schema.names, _rows(path, chunks), types)


def write_parquet(
    path: Path, names: Sequence[str], rows: Sequence[Sequence[str]], types: Mapping[str, object]
) -> None:
    columns = [
        _column([row[index] for row in rows], types.get(name)) for index, name in enumerate(names)
    ]
    with path.open("wb") as file:
        parquet.write_table(arrow.table(columns, names=list(names)), file)


def _column(cells: Sequence[str], own_type: object) -> Any:
    """Makes a column of the type that it had, or else of one that fits its cells, or of text."""
    values = list(map(as_value, cells))
    attempts = [] if own_type is None else [(values, own_type)]
    if {type(cell) for cell in cells if cell} == {Typed}:
        attempts.append(([None if value == "" else value for value in values], None))
    for attempt in attempts:
        with suppress(arrow.ArrowException, OverflowError, TypeError, ValueError):
            column = arrow.array(*attempt)
            # Parquet cannot hold all that Arrow can, such as an object with no keys.
            parquet.write_table(arrow.table({"trial": column[:0]}), BytesIO())
            return column
    texts = [None if value is None else cell for cell, value in zip(cells, values, strict=True)]
    return arrow.array(texts, arrow.string())


def _rows(path: Path, chunks: Sequence[Any]) -> Iterator[Row]:
    line, size = 0, 0
    with open_bytes(path) as file, parsing(path, "Parquet"):
        for batch in _batches(file, chunks):
            size += sum(_full_size(column) for column in batch.columns)
            check_unpacked(size, path)
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                columns = batch.slice(start, _ROWS_AT_ONCE).columns
                for values in zip(*map(_values, columns), strict=True):
                    line, cells = line + 1, list(map(as_text, values))
                    check_line(sum(map(len, cells)), path, line)
                    yield Row(line, cells)


def _batches(file: BinaryIO, chunks: Sequence[Any]) -> Iterator[Any]:
    """Streams batches with each distinct text stored once, so that they can be measured safely.

    One long text may fill every row. Arrow cannot store delta-encoded text in this way, so that
    comes a few rows at a time.
    """
    is_delta = any(_DELTA_TEXT.intersection(chunk.encodings) for chunk in chunks)
    leaves = None if is_delta else list({chunk.path_in_schema for chunk in chunks})
    reader = parquet.ParquetFile(file, read_dictionary=leaves)
    for index in range(reader.num_row_groups):
        if is_delta:
            yield from reader.iter_batches(_DELTA_ROWS_AT_ONCE, [index], use_threads=False)
        else:
            yield from reader.read_row_group(index, use_threads=False).to_batches()


def _full_size(array: Any) -> int:
    """An array's size with its dictionaries spelt out."""
    if arrow.types.is_struct(array.type):
        return sum(_full_size(field) for field in array.flatten())
    if arrow.types.is_nested(array.type):
        return _full_size(array.values)
    if not arrow.types.is_dictionary(array.type) or arrow.types.is_primitive(array.type.value_type):
        return array.nbytes
    return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0


def _values(array: Any) -> list[object]:
    is_dictionary = arrow.types.is_dictionary(array.type)
    return (array.dictionary_decode() if is_dictionary else array).to_pylist()
