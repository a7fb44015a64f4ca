"""Word-level differences between a source and its rewrite."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_TOKEN = re.compile(r"\s*(?:\w+(?:['’]\w+)*|\S)|\s+")  # a word or a mark, with the space before it


class Fragment(NamedTuple):
    text: str
    is_changed: bool


def differences(source: str, rewrite: str) -> tuple[list[Fragment], list[Fragment]]:
    """Each text in pieces that join to give it back, with the words that the other lacks marked."""
    before, after = _TOKEN.findall(source), _TOKEN.findall(rewrite)
    words = [token.strip() for token in before], [token.strip() for token in after]
    steps = SequenceMatcher(None, *words, autojunk=False).get_opcodes()
    return (
        _pieces((before[start:end], tag != "equal") for tag, start, end, _, _ in steps),
        _pieces((after[start:end], tag != "equal") for tag, _, _, start, end in steps),
    )


def _pieces(runs: Iterable[tuple[Sequence[str], bool]]) -> list[Fragment]:
    pieces = []
    for tokens, is_changed in runs:
        text = "".join(tokens)
        words = text.lstrip() if is_changed else text
        pieces += [Fragment(text.removesuffix(words), False), Fragment(words, is_changed)]
    return [piece for piece in pieces if piece.text]
