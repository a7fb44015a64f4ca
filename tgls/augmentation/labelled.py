"""The text and the label of each row of a table."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tgls.corpus.rows import Rows
from tgls.errors import UserError

MANY_LABELS = 1000


class Labelled(NamedTuple):
    text: str
    label: str

    @property
    def gap(self) -> str | None:
        """Why a classifier cannot use the row, or None if it can."""
        return "empty_text" if not self.text else "empty_label" if not self.label else None


class Extra(NamedTuple):
    parent: int  # an index into the original rows
    text: str


def labelled_rows(table: Rows, text_column: str, label_column: str) -> list[Labelled]:
    """Reads each row's text and label. Incomplete rows stay, so that row numbers still match."""
    text, label = table.index(text_column), table.index(label_column)
    if text == label:
        raise UserError(
            f'--text-column and --label-column both name "{table.names[text]}".\n'
            "Name two different columns."
        )
    rows = [Labelled(row[text].strip(), row[label].strip()) for row in table.rows]
    if not complete(rows):
        raise UserError(
            f'{table.path} has no row with both "{text_column}" and "{label_column}" filled in.\n'
            "Check the file, --text-column and --label-column."
        )
    return rows


def complete(rows: Sequence[Labelled]) -> list[Labelled]:
    return [row for row in rows if not row.gap]


def labels(rows: Sequence[Labelled]) -> set[str]:
    return {row.label for row in complete(rows)}


def require_classes(rows: Sequence[Labelled], path: Path) -> None:
    """Refuses labels that look like identifiers: a class for each row would fill the memory."""
    count, total = len(labels(rows)), len(complete(rows))
    if count > max(MANY_LABELS, total / 2):
        raise UserError(
            f"{path} has {count} different labels in {total} rows, which looks like identifiers "
            "or free text.\nGive --label-column a column of classes."
        )


def wording(text: str) -> str:
    """A key that is equal for texts that differ only in case, spacing and punctuation."""
    characters = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in characters if unicodedata.category(c)[0] not in "PZC")
