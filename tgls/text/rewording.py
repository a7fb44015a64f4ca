"""How far a rewrite is from its source, in the ways that a reader would notice."""

import re
from difflib import SequenceMatcher

from tgls.text.lexicon import content_stems, expand
from tgls.text.memory import remembered
from tgls.text.words import is_mark, split_words

LEAST_DISTANCE = 0.2
_SAME_ROOT = 5  # letters, as in "activate" and "activation"
_CLOSING_MARKS = ".?!…"
_INVERTED_NOT = re.compile(r"\b(not) (i|you|we|he|she|it|they)\b")  # as "why don't I" spells out


@remembered
def plain_words(text: str) -> tuple[str, ...]:
    """In lower case and with contractions spelt out. A hyphen counts as a space."""
    words = (word for word in split_words(text) if not is_mark(word))
    spelt = " ".join(
        whole if word.protected else whole.replace("-", " ")
        for word in words
        for whole in expand(word.text)
    )
    return tuple(_INVERTED_NOT.sub(r"\2 \1", spelt).split())


def is_changed(source: str, rewrite: str) -> bool:
    """Whether they differ beyond case, spacing, punctuation and contractions."""
    return "".join(plain_words(source)) != "".join(plain_words(rewrite))


def distance(source: str, rewrite: str) -> float:
    """The share of the longer text's words that the other lacks in that order."""
    old, new = plain_words(source), plain_words(rewrite)
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return 1 - sum(block.size for block in blocks) / max(1, len(old), len(new))


def is_reworded(source: str, rewrite: str) -> bool:
    """Whether a content word is replaced or moved, and a fifth of all the words differ.

    Padding does not count, and nor does one stock opening in place of another.
    """
    old, new = _roots(source), _roots(rewrite)
    is_replaced = bool(set(old) - set(new)) and bool(set(new) - set(old))
    is_new = (is_replaced or is_moved(source, rewrite)) and is_changed(source, rewrite)
    return is_new and distance(source, rewrite) >= LEAST_DISTANCE - 1e-9


def is_moved(source: str, rewrite: str) -> bool:
    """Whether the content words that both have come in another order."""
    old, new = _roots(source), _roots(rewrite)
    return [root for root in old if root in new] != [root for root in new if root in old]


@remembered
def _roots(text: str) -> tuple[str, ...]:
    stems = content_stems(" ".join(plain_words(text)))
    return tuple(dict.fromkeys(stem[:_SAME_ROOT] for stem in stems))


def styled_like(source: str, text: str) -> str:
    """The text with its source's habits: its capitals, its closing mark, its apostrophe.

    A source in lower case with no marks at all gets no commas either.
    """
    closing = source[len(source.rstrip(_CLOSING_MARKS)) :]
    text = text.rstrip(_CLOSING_MARKS + " ") + closing
    text = text.replace("'", "’") if "’" in source else text.replace("’", "'")
    words = split_words(text)
    if source.islower():
        is_bare = not any(map(is_mark, split_words(source)))
        for word in reversed(words):
            new = " " if is_bare and word.text == "," else word.text.lower()
            text = text if word.protected else text[: word.start] + new + text[word.end :]
        return " ".join(text.split())
    if not words or words[0].protected or words[0].text in source.split()[1:]:
        return text
    first, rest = words[0].text, text[words[0].end :]
    if source[0].isupper() and first.islower():
        return first.capitalize() + rest
    if source[0].islower() and first[1:] == first[1:].lower():
        return first.lower() + rest
    return text
