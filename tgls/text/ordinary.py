"""Which words are ordinary English. Any other is rare, and may be one customer's name or secret."""

import re
from functools import cache
from importlib.resources import files

from tgls.text.lexicon import content_stem, stem
from tgls.text.tables import word_classes, word_set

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


def _is_listed(word: str) -> bool:
    if not word[:1].isalpha():
        return False
    root = content_stem(word)
    return root is None or not ordinary_stems().isdisjoint((root, _PREFIX.sub("", root)))
