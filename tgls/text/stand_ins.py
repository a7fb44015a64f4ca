"""A small generator copies a short word well, and a long code badly or not at all."""

import re
from collections.abc import Mapping

from tgls.text.words import split_words

STAND_INS = ("Alpha", "Delta", "Omega", "Sigma", "Gamma", "Beta")  # each is one token
_EASY = re.compile(r"[$£€]?\d{1,3}")


def stand_in(source: str) -> tuple[str, dict[str, str]]:
    """The source with a word in the place of each protected span, and the way back."""
    spans = (w.text for w in split_words(source) if w.protected and not _EASY.fullmatch(w.text))
    unused = (word for word in STAND_INS if word.lower() not in source.lower())
    names = dict(zip(dict.fromkeys(spans), unused, strict=False))
    return exchange(source, names), {name: span for span, name in names.items()}


def exchange(text: str, new_for_old: Mapping[str, str]) -> str:
    """Replaces whole words."""
    for word in reversed(split_words(text)):
        if word.text in new_for_old:
            text = text[: word.start] + new_for_old[word.text] + text[word.end :]
    return text
