"""Takes entity markup off a text, and puts it back.

The markup is Rasa's, as in "my [gold](card) bill", or a slot, as in "my [card : gold] bill".
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tgls.text.words import ANNOTATION, SLOT

_RASA = re.compile(ANNOTATION)
_MARKUP = re.compile(f"{ANNOTATION}|(?P<slot>{SLOT})")
_MARKUP_OF_A_WORD = re.compile(rf"(?<![\w\]])(?:{_MARKUP.pattern})")
_AFTER_SLOT_NAME = " : "

Span = tuple[int, int]  # where some characters of a text start and end


class Entity(NamedTuple):
    span: Span
    tag: str  # its markup but for its words and their brackets: "(card)", "card : " or nothing

    @property
    def is_slot(self) -> bool:
        return self.tag.endswith(_AFTER_SLOT_NAME)

    def for_rasa(self) -> "Entity":
        name = self.tag.removesuffix(_AFTER_SLOT_NAME)
        return Entity(self.span, f"({name})") if self.is_slot else self


def split_markup(marked: str) -> tuple[str, list[Entity]]:
    """The text without its markup, and the entities in that text."""
    text, entities, done = "", [], 0
    for match in _MARKUP.finditer(marked):
        words, _, tag = match[0].removeprefix("[").partition("]")
        if match["slot"]:
            name, _, words = words.partition(_AFTER_SLOT_NAME)
            tag = name + _AFTER_SLOT_NAME
        text += marked[done : match.start()] + words
        entities.append(Entity((len(text) - len(words), len(text)), tag))
        done = match.end()
    return text + marked[done:], entities


def without_markup(marked: str) -> str:
    return split_markup(marked)[0]


def without_word_markup(text: str) -> str:
    """For text that may hold code: it takes only markup that starts a word, unlike calls[0](x)."""
    return _MARKUP_OF_A_WORD.sub(lambda match: without_markup(match[0]), text)


def without_rasa_markup(marked: str) -> str:
    """Leaves the slots in."""
    return _RASA.sub(lambda match: match[0][1:].partition("]")[0], marked)


def with_markup(text: str, entities: Iterable[Entity]) -> str:
    for entity in sorted(entities, reverse=True):
        (start, end), tag = entity
        marked = f"[{tag}{text[start:end]}]" if entity.is_slot else f"[{text[start:end]}]{tag}"
        text = text[:start] + marked + text[end:]
    return text
