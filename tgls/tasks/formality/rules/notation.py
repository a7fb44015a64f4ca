"""Rules that put one phrase for another, and where in a text they fit.

A line reads `old, other old > new | other new / before _ after`. A new phrase of `-` deletes.
The optional context is two regular expressions over the lower-case words on each side, joined by
spaces. They may name the classes of contexts.toml, and a leading `!` negates one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tgls.text.tables import read_table

REACH = 24  # words of context on each side
_VOWEL_SOUND = re.compile(r"(?!uni[^nm]|u[bstkr][aeiou]|eu|one$|once)[aeiou]|hour|honest|hono")


class Rule(NamedTuple):
    old: tuple[str, ...]
    new: str
    before: str = ""
    after: str = ""


class Match(NamedTuple):
    first: int
    last: int  # one past the last word replaced
    new: str


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word) else "a"


def bundled_rules(name: str) -> Iterator[Rule]:
    """Those in the .txt file of this name, beside this module."""
    text = (files(__package__) / f"{name}.txt").read_text(encoding="utf-8")
    for line in (line for line in text.splitlines() if line and not line.startswith("#")):
        olds, rest = line.split(" > ", 1)
        news, _, context = rest.partition(" / ")
        before, _, after = context.partition("_")
        for old in olds.split(", "):
            for new in map(str.strip, news.split(" | ")):
                yield Rule(tuple(old.split()), "" if new == "-" else new, before, after.strip())


class Rules:
    """Rules, found by their first word. Longer phrases go first, and then earlier rules."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_word: dict[str, list[Rule]] = defaultdict(list)
        for rule in sorted(dict.fromkeys(rules), key=lambda rule: -len(rule.old)):
            self._by_word[rule.old[0]].append(rule)

    def __iter__(self) -> Iterator[Rule]:
        return (rule for rules in self._by_word.values() for rule in rules)

    def at(self, words: Sequence[str], first: int) -> Iterator[Match]:
        """The rules that fit lower-case `words` from this place on."""
        for rule in self._by_word.get(words[first], ()):
            last = first + len(rule.old)
            if tuple(words[first:last]) == rule.old and _in_context(rule, words, first, last):
                yield Match(first, last, rule.new)

    def matches(self, words: Sequence[str]) -> list[Match]:
        return [match for first in range(len(words)) for match in self.at(words, first)]


def _in_context(rule: Rule, words: Sequence[str], first: int, last: int) -> bool:
    if rule.before:
        left = " ".join(["." * (first <= REACH), *words[max(0, first - REACH) : first], ""])
        if bool(_pattern(rule.before, True).search(left)) == rule.before.startswith("!"):
            return False
    if rule.after:
        right = " ".join([*words[last : last + REACH], "." * (last + REACH >= len(words)), ""])
        return bool(_pattern(rule.after, False).match(right)) != rule.after.startswith("!")
    return True


@cache
def _pattern(context: str, is_before: bool) -> re.Pattern[str]:
    body = spelt_out(context.removeprefix("!"))
    return re.compile(f"(?:^| )(?:{body})$" if is_before else f"(?:{body}) ")


@cache
def spelt_out(pattern: str) -> str:
    """The regular expression, with each class that it names written in full."""
    table = read_table(__package__, "contexts.toml")
    lists = {name: "|".join(words.split()) for name, words in table["lists"].items()}
    classes = lists | table["patterns"]
    return re.sub(r"[A-Z]{2,}", lambda name: f"(?:{spelt_out(classes[name[0]])})", pattern)
