"""Reads and moves the entities that a table gives as offsets into its text column."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tgls.augmentation.spans import Moves, whole_words
from tgls.corpus.entity_markup import Entity, Span
from tgls.corpus.rows import Rows
from tgls.corpus.typed import Typed, as_text, as_value

RULE = "Offsets count characters from 0, and the end is one past the last character."

_WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:\.0)?")  # pandas writes 16.0 in a column with gaps.
_NAME_KEYS = ("entity", "label", "type")
_RASA_KEYS = ("value", "role", "group")


class Offsets:
    """A table's columns `start` and `end`, and its column `entities`, as far as it has them."""

    def __init__(self, table: Rows, text_column: int) -> None:
        self._listed, self._name = table.find("entities"), table.find("entity")
        self._pair: tuple[int, int] | None = None
        self.warnings: list[str] = []
        start, end = table.find("start"), table.find("end")
        if start is None or end is None:
            return
        # The two may just as well be hours or years, which seldom mark whole words.
        spans = [(row[text_column], _span(row[start], row[end])) for row in table.rows]
        marks = [fits(span, t) and whole_words(t, span) == span for t, span in spans if span]
        if 2 * sum(marks) > len(marks):
            self._pair = start, end
        elif marks:
            self.warnings.append(
                'The columns "start" and "end" do not mark words of the text in most rows, so they '
                f"are copied as they are. {RULE}"
            )

    def entities(self, row: Sequence[str]) -> list[Entity]:
        found = []
        if self._pair and (span := _span(*(row[column] for column in self._pair))):
            found.append(
                Entity(span, "" if self._name is None else _tag({"entity": row[self._name]}))
            )
        if self._listed is not None:
            found += filter(None, map(_entity, _items(row[self._listed])))
        return found

    def moved(self, row: Sequence[str], moves: Moves) -> list[str]:
        """The row with its offsets moved. A cell that was text, as in CSV, stays text."""
        changes: dict[int, object] = {}
        if self._pair and (span := _span(*(row[column] for column in self._pair))):
            changes.update(zip(self._pair, moves[span], strict=True))
        if self._listed is not None and (items := _items(row[self._listed])):
            changes[self._listed] = [_moved_item(item, moves) for item in items]
        cells = list(row)
        for column, value in changes.items():
            cells[column] = (
                as_text(value) if isinstance(row[column], Typed) else str(as_text(value))
            )
        return cells


def fits(span: Span, text: str) -> bool:
    return 0 <= span[0] < span[1] <= len(text)


def _span(start: object, end: object) -> Span | None:
    """None unless both are whole numbers. Equal ones, such as -1 and -1, stand for no entity."""
    first, last = _WHOLE_NUMBER.fullmatch(str(start)), _WHOLE_NUMBER.fullmatch(str(end))
    return (int(first[1]), int(last[1])) if first and last and first[1] != last[1] else None


def _items(cell: str) -> list[Any]:
    """The list in a cell. CSV and Excel hold one as JSON, or as pandas prints it."""
    if isinstance(value := as_value(cell), list):
        return value
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return list(parse(cell))
    return []


def _entity(item: object) -> Entity | None:
    """Reads an object with `start` and `end`, or spaCy's [start, end, label]."""
    match item:
        case {"start": start, "end": end, **rest} if span := _span(start, end):
            return Entity(span, _tag(rest))
        case [start, end, str(label)] if span := _span(start, end):
            return Entity(span, _tag({"entity": label}))
    return None


def _moved_item(item: Any, moves: Moves) -> object:
    if not (entity := _entity(item)):
        return item
    start, end = moves[entity.span]
    return item | {"start": start, "end": end} if isinstance(item, dict) else [start, end, item[2]]


def _tag(fields: Mapping[Any, object]) -> str:
    """What would follow the entity in Rasa's markup."""
    name = next((str(fields[key]) for key in _NAME_KEYS if fields.get(key)), "")
    more = {key: fields[key] for key in _RASA_KEYS if fields.get(key) is not None}
    if not more and re.fullmatch(r"[\w.-]+", name):
        return f"({name})"
    return name and as_text({"entity": name} | more)
