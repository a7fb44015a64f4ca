"""Caches of what is derived from users' text, bounded by its length and not by a count."""

from collections.abc import Callable
from typing import Any, TypeVar

CHARACTERS = 300_000  # for each function. What it derives takes up to 100 bytes a character.
ENTRY = 8  # An entry itself counts as so many characters.


Key = TypeVar("Key")
Value = TypeVar("Value")


class _Memory(dict[Key, Value]):
    def __init__(self, derive: Callable[[Key], Value], length: Callable[[Key], int]) -> None:
        self._derive, self._length, self._size = derive, length, 0

    def __missing__(self, key: Key) -> Value:
        value, size = self._derive(key), self._length(key) + ENTRY
        if self._size + size > CHARACTERS:
            self.clear()
            self._size = 0
        if size <= CHARACTERS:
            self[key], self._size = value, self._size + size
        return value


def remembered(
    derive: Callable[[Key], Value], length: Callable[[Any], int] = len
) -> Callable[[Key], Value]:
    """Caches a function of one text, and forgets everything when the cache is full."""
    return _Memory(derive, length).__getitem__
