"""Reads a benchmark's table."""

from collections.abc import Sequence
from pathlib import Path

from tgls.corpus.readers import open_table
from tgls.corpus.tables import name_key


def read_columns(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """Reads the `required` columns of a table, as a dictionary for each row."""
    table = open_table(path, set(map(name_key, required)).__contains__)
    indices = dict(zip(required, table.require_each(required), strict=True))
    return [{name: row.cells[i].strip() for name, i in indices.items()} for row in table.rows]
