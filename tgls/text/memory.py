"""Caches of what is derived from users' text, bounded by its length and not by a count."""

from collections.abc import Callable
from typing import Protocol, TypeVar

CHARACTERS = 300_000  # for each function. What it derives takes up to 100 bytes a character.
ENTRY = 8  # An entry itself counts as so many characters.


class Text(Protocol):
    def __len__(self) -> int: ...


Key = TypeVar("Key", bound=Text)
Value = TypeVar("Value")


class _Memory(dict[Key, Value]):
    def __init__(self, derive: Callable[[Key], Value]) -> None:
        self._derive, self._size = derive, 0

    def __missing__(self, key: Key) -> Value:
        value, size = self._derive(key), len(key) + ENTRY
        if self._size + size > CHARACTERS:
            self.clear()
            self._size = 0
        if size <= CHARACTERS:
            self[key], self._size = value, self._size + size
        return value


def remembered(derive: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Caches a function of one text, and forgets everything when the cache is full."""
    return _Memory(derive).__getitem__
