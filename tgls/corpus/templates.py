"""Sentences that differ only in a number or a code, as automatic mails do, count as one."""

import re
from collections.abc import Container, Sequence

from tgls.corpus.normal import letters

_DIGIT = re.compile(r"\d")


def repeats(sentences: Sequence[str], preferred: Container[str] = ()) -> set[str]:
    """All but one sentence of each template. The first `preferred` one stays, or else the first."""
    chosen: dict[bytes, str] = {}
    others = set()
    for text in filter(_DIGIT.search, sentences):
        key = letters(" ".join("0" if _DIGIT.search(word) else word for word in text.split()))
        if (first := chosen.setdefault(key, text)) is not text:
            if text in preferred and first not in preferred:
                chosen[key], text = text, first
            others.add(text)
    return others
