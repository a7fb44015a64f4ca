"""What a generator writes."""

from typing import NamedTuple


class Draft(NamedTuple):
    text: str
    log_probability: float
    tokens: int = 1  # its end included
