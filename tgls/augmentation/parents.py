"""The rows to be rewritten, and how the entities annotated in them pass to their rewrites.

The model sees only the plain sentence, as it did in training. Each entity's words are protected,
then found again in the rewrite, and annotated there as they were in the parent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tgls.augmentation.offsets import RULE, Offsets, fits
from tgls.augmentation.spans import Moves, follow, whole_words
from tgls.augmentation.stale import refuse_stale_columns
from tgls.corpus.entity_markup import Entity, split_markup, with_markup, without_markup
from tgls.corpus.rows import Rows
from tgls.errors import UserError


@dataclass(frozen=True)
class Parent:
    cells: Sequence[str]
    text: str  # without markup
    marked: Mapping[int, Sequence[Entity]]  # each column that holds the text, with its markup
    offsets: Offsets

    @property
    def entities(self) -> list[Entity]:
        """All of them, with the tags that Rasa's markup gives them."""
        placed = self.offsets.entities(self.cells) if self.text.strip() else []
        found = [*placed, *(entity for own in self.marked.values() for entity in own)]
        return list(dict.fromkeys(entity.for_rasa() for entity in found))

    @property
    def terms(self) -> list[str]:
        """The words that a rewrite must keep."""
        return [self.text[slice(*whole_words(self.text, span))] for span, _ in self.entities]

    @property
    def suits_markup(self) -> bool:
        """False if an entity has no name, for example, or overlaps another."""
        entities = sorted(self.entities)
        return not entities or split_markup(with_markup(self.text, entities))[1] == entities

    def keeps_entities(self, rewrite: str) -> bool:
        return follow(self.text, (span for span, _ in self.entities), rewrite) is not None

    def for_rasa(self, rewrite: str) -> str:
        return _marked_up(rewrite, self.entities, self._moves(rewrite))

    def rewritten(self, rewrite: str) -> list[str]:
        """The cells, with the rewrite as their text."""
        moves = self._moves(rewrite)
        cells = self.offsets.moved(self.cells, moves)
        for column, entities in self.marked.items():
            cells[column] = _marked_up(rewrite, entities, moves)
        return cells

    def _moves(self, rewrite: str) -> Moves:
        moves = follow(self.text, (span for span, _ in self.entities), rewrite)
        assert moves is not None  # No such rewrite is selected.
        return moves


def read_parents(table: Rows, text_column: int) -> list[Parent]:
    """Refuses a table whose annotations could not be made right for a rewrite."""
    offsets = Offsets(table, text_column)
    texts = [_plain_text(table, row, text_column, offsets) for row in range(len(table.rows))]
    columns = [text_column, *_twins(table, text_column, texts)]
    refuse_stale_columns(table, texts, {*columns, *offsets.columns})
    return [
        Parent(cells, text, {c: _markup(cells[c], text) for c in columns if cells[c]}, offsets)
        for cells, text in zip(table.rows, texts, strict=True)
    ]


def _plain_text(table: Rows, row: int, text_column: int, offsets: Offsets) -> str:
    """Offsets count the text as it stands, so brackets are no markup in a row that has them."""
    text = table.rows[row][text_column]
    entities = offsets.entities(table.rows[row]) if text.strip() else []
    for (start, end), _ in entities:
        if not fits((start, end), text):
            raise UserError(
                f"{table.path}, row {row + 1}: an entity runs from {start} to {end}, in a text "
                f"of {len(text)} characters.\nMend it, or delete the row. {RULE}"
            )
    return text if entities else without_markup(text)


def _twins(table: Rows, text_column: int, texts: Sequence[str]) -> list[int]:
    """The columns that hold the same text with other markup, as `annot_utt` does for `utt`."""
    twins = []
    for column in range(len(table.names)):
        filled = [(row, text) for row, text in zip(table.rows, texts, strict=True) if row[column]]
        is_same = all(without_markup(row[column]) == text for row, text in filled)
        if is_same and any(row[column] != row[text_column] for row, _ in filled):
            twins.append(column)
    return twins


def _markup(cell: str, text: str) -> list[Entity]:
    return [] if cell == text else split_markup(cell)[1]


def _marked_up(rewrite: str, entities: Sequence[Entity], moves: Moves) -> str:
    return with_markup(rewrite, (Entity(moves[span], tag) for span, tag in entities))
