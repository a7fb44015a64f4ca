"""Writes the extra rows, as a table or as Rasa's NLU data."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from tgls.augmentation.labelled import Extra, Labelled
from tgls.augmentation.parents import Parent
from tgls.corpus import rasa
from tgls.corpus.folders import RASA
from tgls.corpus.rasa_writing import IntentExample, write_rasa
from tgls.corpus.rows import WRITTEN, Rows, require_writable, write_rows
from tgls.corpus.typed import NULL, as_text
from tgls.errors import UserError

MODEL_VERSION = "tgls_model_version"
ADDED_COLUMNS = "tgls_parent_row", MODEL_VERSION
SUFFIXES = ".csv, .tsv, .jsonl, .parquet, .xlsx, or .yml for Rasa"


@dataclass(frozen=True)
class Output:
    path: Path
    table: Rows
    parents: Sequence[Parent]
    rows: Sequence[Labelled]

    def check(self) -> None:
        """Refuses what could not be written, before the work of making the rows."""
        self._require_originals()
        if self.path.suffix.lower() in RASA:
            self._require_markup()
        elif self.path.suffix.lower() in WRITTEN:
            require_writable(self.path, self.table.names, self.table.rows)
        else:
            raise UserError(
                f"{self.path} does not name a format for rows.\nEnd the name with {SUFFIXES}."
            )

    def write(
        self, extras: Sequence[Extra], model_version: str, found: Container[Extra] = ()
    ) -> int:
        """Returns how many cells got an apostrophe. No model wrote the rows that were `found`."""
        if self.path.suffix.lower() in RASA:
            write_rasa(self.path, map(self._example, extras), {MODEL_VERSION: model_version})
            return 0
        rows = (self._row(extra, NULL if extra in found else model_version) for extra in extras)
        return write_rows(self.path, [*self.table.names, *ADDED_COLUMNS], rows, self.table.types)

    def _row(self, extra: Extra, model_version: str) -> list[str]:
        parent, text = extra
        return [*self.parents[parent].rewritten(text), as_text(parent + 1), model_version]

    def _example(self, extra: Extra) -> IntentExample:
        return IntentExample(
            self.parents[extra.parent].for_rasa(extra.text),
            self.rows[extra.parent].label,
            self._cell(extra.parent, rasa.METADATA),
            self._cell(extra.parent, rasa.INTENT_METADATA),
        )

    def _cell(self, row: int, name: str) -> str:
        column = self.table.find(name)
        return NULL if column is None else self.table.rows[row][column]

    def _require_originals(self) -> None:
        remedy = "Augment the original rows, not earlier extra rows; or rename the column."
        self.table.refuse_added(ADDED_COLUMNS, "augment", remedy)
        column = self.table.find(rasa.INTENT_METADATA)
        if column is not None and any(MODEL_VERSION in row[column] for row in self.table.rows):
            raise UserError(
                f'{self.table.path} has intents with "{MODEL_VERSION}" in their metadata, which '
                "`tgls augment` adds.\nAugment the original examples, not earlier extra ones; or "
                "delete that key."
            )

    def _require_markup(self) -> None:
        for number, parent in enumerate(self.parents, 1):
            if not parent.suits_markup:
                raise UserError(
                    f"{self.table.path}, row {number}: Rasa's markup cannot hold an entity that "
                    "has no name, overlaps another or has brackets in it.\nWrite .jsonl instead, "
                    'or name each entity in a column or key called "entity".'
                )
