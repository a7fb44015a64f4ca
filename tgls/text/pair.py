"""A sentence with what it may become."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A sentence and one proposed rewrite of it."""

    source: str
    candidate: str


class Example(NamedTuple):
    source: str
    references: tuple[str, ...]
