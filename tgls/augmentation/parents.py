"""The rows to be rewritten, and how the entities annotated in them pass to their rewrites.

The model sees only the plain sentence, as it did in training. Each entity's words are protected,
then found again in the rewrite, and annotated there as they were in the parent.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tgls.augmentation.offsets import RULE, Offsets, fits
from tgls.augmentation.spans import Moves, follow, whole_words
from tgls.corpus.entity_markup import Entity, split_markup, with_markup
from tgls.corpus.rows import Rows
from tgls.errors import UserError


@dataclass(frozen=True)
class Parent:
    cells: Sequence[str]
    text_column: int
    text: str  # without markup
    entities: Sequence[Entity]
    offsets: Offsets | None  # None if the entities are in markup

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

    def marked_up(self, rewrite: str) -> str:
        moves = self._moves(rewrite)
        return with_markup(rewrite, (Entity(moves[span], tag) for span, tag in self.entities))

    def rewritten(self, rewrite: str) -> list[str]:
        """The cells, with the rewrite as their text."""
        if self.offsets:
            cells, text = self.offsets.moved(self.cells, self._moves(rewrite)), rewrite
        else:
            cells, text = list(self.cells), self.marked_up(rewrite)
        cells[self.text_column] = text
        return cells

    def _moves(self, rewrite: str) -> Moves:
        moves = follow(self.text, (span for span, _ in self.entities), rewrite)
        assert moves is not None  # No such rewrite is selected.
        return moves


def read_parents(table: Rows, text_column: int, offsets: Offsets) -> list[Parent]:
    parents = []
    for number, cells in enumerate(table.rows, 1):
        text = cells[text_column]
        entities = offsets.entities(cells) if text.strip() else []
        for (start, end), _ in entities:
            if not fits((start, end), text):
                raise UserError(
                    f"{table.path}, row {number}: an entity runs from {start} to {end}, in a text "
                    f"of {len(text)} characters.\nMend it, or delete the row. {RULE}"
                )
        if entities:
            parents.append(Parent(cells, text_column, text, entities, offsets))
        else:
            parents.append(Parent(cells, text_column, *split_markup(text), None))
    return parents
