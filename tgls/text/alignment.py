"""Where two sequences of tokens differ."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def changed(old: Sequence[int], new: Sequence[int]) -> tuple[list[bool], list[bool]]:
    """For each token of `old` and of `new`, whether the other lacks it in that place."""
    lost, added = [True] * len(old), [True] * len(new)
    for start, new_start, size in SequenceMatcher(None, old, new, False).get_matching_blocks():
        lost[start : start + size] = added[new_start : new_start + size] = [False] * size
    return lost, added
