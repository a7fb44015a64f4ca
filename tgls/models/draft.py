"""What a generator writes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol


class Draft(NamedTuple):
    text: str
    log_probability: float
    tokens: int = 1  # its end included


class Drafter(Protocol):
    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        """Each source's distinct beams, likeliest first."""


def distinct(drafts: Iterable[Draft]) -> list[Draft]:
    """The first with each text."""
    found: dict[str, Draft] = {}
    for draft in drafts:
        found.setdefault(draft.text, draft)
    return list(found.values())
