"""Which words are ordinary English, and so which a free rewrite may bring in.

Any other word is rare, and may be one customer's name or secret.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

from tgls.text.lexicon import content_stem, stem
from tgls.text.tables import word_classes, word_set
from tgls.text.words import Word, is_mark, split_words

# The list lacks these, since they mostly open a sentence and so have a capital.
_OPENERS = word_set("""
    additionally alas congratulations finally firstly fortunately furthermore hello hey hi
    interestingly lastly luckily meanwhile moreover nevertheless oh oops regrettably sadly secondly
    thankfully unfortunately wow
""")
# Each way to write a day or a month, and its full name. These names are nobody's detail.
CALENDAR = word_classes("""
    monday mon, tuesday tue tues, wednesday wed weds, thursday thu thur thurs, friday fri, saturday
    sat, sunday sun, january jan, february feb, march mar, april apr, june jun, july jul, august
    aug, september sep sept, october oct, november nov, december dec, christmas xmas
""")
_PREFIX = re.compile(r"^(?:re|un|pre|over|under|mis)(?=\w{4})")

Vocabulary = frozenset[str]  # stems


@cache
def ordinary_stems() -> frozenset[str]:
    lines = (files(__package__) / "ordinary_words.txt").read_text(encoding="utf-8").splitlines()
    listed = word_set(" ".join(line for line in lines if not line.startswith("#")))
    return listed | set(map(stem, _OPENERS))


def is_ordinary(word: str) -> bool:
    """In any case and any inflection. A word with hyphens is ordinary if each part is."""
    return all(map(_is_listed, word.lower().split("-")))


def is_calendar_name(word: str) -> bool:
    return word in CALENDAR.values()


def word_stems(text: str) -> set[str]:
    """Of its content words. Numbers, codes and placeholders have guards of their own."""
    return _stems(split_words(text))


def public_words(text: str) -> Iterator[str]:
    """Its marks and ordinary words, less any name, each with the space before it."""
    named = _titled_stems(text)
    for word in split_words(text):
        is_word = not word.protected and is_ordinary(word.text)
        if is_mark(word) or (is_word and content_stem(word.text) not in named):
            yield " " * (text[word.start - 1 : word.start] == " ") + word.text


def taught_stems(pairs: Iterable[tuple[str, Sequence[str]]]) -> Vocabulary:
    """Pairs vouch for the ordinary words that they bring in or drop, unless those are names."""
    taught: set[str] = set()
    for source, texts in pairs:
        for text in texts:
            named = _titled_stems(source) | _titled_stems(text)
            taught |= (_ordinary_stems(source) ^ _ordinary_stems(text)) - named
    return frozenset(taught)


def allowed_stems(pairs: Iterable[tuple[str, Sequence[str]]] = ()) -> Vocabulary:
    """No number of uses in a corpus lets in a rare word."""
    return ordinary_stems() | taught_stems(pairs)


def _is_listed(word: str) -> bool:
    if not word[:1].isalpha():
        return False
    root = content_stem(word)
    return root is None or not ordinary_stems().isdisjoint((root, _PREFIX.sub("", root)))


def _titled_stems(text: str) -> set[str]:
    """Of the words with a capital that their place does not explain."""
    words = split_words(text)
    inner = (word for before, word in pairwise(words) if before.text not in ".?!")
    return _stems(word for word in inner if word.text.istitle())


def _stems(words: Iterable[Word]) -> set[str]:
    return set(filter(None, (content_stem(word.text) for word in words if not word.protected)))


def _ordinary_stems(text: str) -> set[str]:
    return _stems(word for word in split_words(text) if is_ordinary(word.text))
