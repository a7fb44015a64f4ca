"""Reads and moves the entities that a table gives as offsets into its text column."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tgls.augmentation.spans import Moves, whole_words
from tgls.corpus.entity_markup import Entity, Span
from tgls.corpus.rows import Rows
from tgls.corpus.tables import name_key
from tgls.corpus.typed import Typed, as_text, as_value

RULE = "Offsets count characters from 0, and the end is one past the last character."

_WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:\.0)?")  # pandas writes 16.0 in a column with gaps.
_START = re.compile("start|begin")
_NAME_KEYS = ("entity", "label", "type")
_RASA_KEYS = ("value", "role", "group")


class Offsets:
    """The pairs of columns such as `start` and `end`, and the columns that list entities.

    Such numbers may just as well be hours or years, so they count only if they mark whole words
    in most rows. Those in a column called `entities` always count.
    """

    def __init__(self, table: Rows, text_column: int) -> None:
        def are_offsets(spans: Iterable[tuple[Sequence[str], Span | None]]) -> bool:
            return is_mostly(marks_words(span, row[text_column]) for row, span in spans if span)

        self._pairs = [
            (start, end)
            for start, end in offset_pairs(table.names)
            if are_offsets((row, read_span(row[start], row[end])) for row in table.rows)
        ]
        self._name = table.find("entity") if len(self._pairs) == 1 else None
        self._lists = [
            column
            for column, name in enumerate(table.names)
            if (spans := [(row, span) for row in table.rows for span, _ in listed(row[column])])
            and (name_key(name) == "entities" or are_offsets(spans))
        ]

    @property
    def columns(self) -> set[int]:
        return {*self._lists, *(column for pair in self._pairs for column in pair)}

    def entities(self, row: Sequence[str]) -> list[Entity]:
        tag = "" if self._name is None else _tag({"entity": row[self._name]})
        spans = filter(None, (read_span(row[start], row[end]) for start, end in self._pairs))
        items = (entity for column in self._lists for entity in listed(row[column]))
        return [*(Entity(span, tag) for span in spans), *items]

    def moved(self, row: Sequence[str], moves: Moves) -> list[str]:
        """The row with its offsets moved. A cell that was text, as in CSV, stays text."""
        changes: dict[int, object] = {}
        for start, end in self._pairs:
            if span := read_span(row[start], row[end]):
                changes[start], changes[end] = moves[span]
        for column in self._lists:
            if items := read_items(row[column]):
                changes[column] = [_moved_item(item, moves) for item in items]
        cells = list(row)
        for column, value in changes.items():
            cells[column] = (
                as_text(value) if isinstance(row[column], Typed) else str(as_text(value))
            )
        return cells


def is_mostly(findings: Iterable[bool]) -> bool:
    found = list(findings)
    return 2 * sum(found) > len(found)


def fits(span: Span, text: str) -> bool:
    return 0 <= span[0] < span[1] <= len(text)


def offset_pairs(names: Iterable[object]) -> Iterator[tuple[int, int]]:
    """The places of names that differ only as `start_offset` and `end_offset` do."""
    keys = [name_key(str(name)) for name in names]
    for place, key in enumerate(keys):
        ends = {"to"} if key == "from" else {_START.sub("end", key), _START.sub("stop", key)}
        for end in ends - {key}:
            if end in keys:
                yield place, keys.index(end)


def read_span(start: object, end: object) -> Span | None:
    """None unless both are whole numbers. Equal ones, such as -1 and -1, stand for no entity."""
    first, last = _WHOLE_NUMBER.fullmatch(str(start)), _WHOLE_NUMBER.fullmatch(str(end))
    return (int(first[1]), int(last[1])) if first and last and first[1] != last[1] else None


def read_items(cell: str) -> list[Any]:
    """The list in a cell. CSV and Excel hold one as JSON, or as pandas prints it."""
    if isinstance(value := as_value(cell), list):
        return value
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return list(parse(cell))
    return []


def marks_words(span: Span, text: str) -> bool:
    return fits(span, text) and whole_words(text, span) == span


def listed(cell: str) -> Iterator[Entity]:
    return filter(None, map(_entity, read_items(cell)))


def _offset_keys(item: Mapping[Any, object]) -> tuple[Any, Any] | None:
    keys = list(item)
    return next(((keys[start], keys[end]) for start, end in offset_pairs(keys)), None)


def _entity(item: object) -> Entity | None:
    """Reads an object with keys such as `start` and `end`, or spaCy's [start, end, label]."""
    match item:
        case dict() if (keys := _offset_keys(item)) and (span := read_span(*map(item.get, keys))):
            return Entity(span, _tag(item))
        case [start, end, str(label)] if span := read_span(start, end):
            return Entity(span, _tag({"entity": label}))
    return None


def _moved_item(item: Any, moves: Moves) -> object:
    if not (entity := _entity(item)):
        return item
    if isinstance(item, dict):
        return item | dict(zip(_offset_keys(item) or (), moves[entity.span], strict=True))
    return [*moves[entity.span], item[2]]


def _tag(fields: Mapping[Any, object]) -> str:
    """What would follow the entity in Rasa's markup."""
    name = next((str(fields[key]) for key in _NAME_KEYS if fields.get(key)), "")
    more = {key: fields[key] for key in _RASA_KEYS if fields.get(key) is not None}
    if not more and re.fullmatch(r"[\w.-]+", name):
        return f"({name})"
    return name and as_text({"entity": name} | more)
