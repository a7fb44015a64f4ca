"""Takes Rasa's entity markup, as in "my [gold](card) bill", off a text, and puts it back."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tgls.text.words import ANNOTATION

_ANNOTATION = re.compile(ANNOTATION)

Span = tuple[int, int]  # where some characters of a text start and end


class Entity(NamedTuple):
    span: Span
    tag: str  # what follows its brackets in markup, such as "(card)"; empty if it has no name


def split_markup(marked: str) -> tuple[str, list[Entity]]:
    """The text without its markup, and the entities in that text."""
    text, entities, done = "", [], 0
    for match in _ANNOTATION.finditer(marked):
        words, _, tag = match[0].removeprefix("[").partition("]")
        text += marked[done : match.start()] + words
        entities.append(Entity((len(text) - len(words), len(text)), tag))
        done = match.end()
    return text + marked[done:], entities


def without_markup(marked: str) -> str:
    return split_markup(marked)[0]


def with_markup(text: str, entities: Iterable[Entity]) -> str:
    for (start, end), tag in sorted(entities, reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{tag}{text[end:]}"
    return text
