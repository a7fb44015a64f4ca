"""The unit that scorers and guards judge."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A sentence and one proposed rewrite of it."""

    source: str
    candidate: str
