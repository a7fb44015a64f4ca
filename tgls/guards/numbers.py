"""The fact rule on numbers: each keeps its value, its unit and its part in the sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tgls.guards.reading import Reading, trade_places, word_at
from tgls.text.lexicon import AUXILIARIES, BE, DETERMINERS
from tgls.text.memory import remembered
from tgls.text.tables import listed, listed_classes, word_set

_VALUES = listed_classes(__name__, "values")  # "three" and "third" give "3"
_MULTIPLES = listed_classes(__name__, "multiples")
_LOOSE = listed(__name__, "loose")  # These are as often no number: "the blue one", "at first".
_BEFORE_PRONOUN = DETERMINERS | (AUXILIARIES - BE) | word_set("no which each every")
_UNITS = listed_classes(__name__, "units")
_CURRENCIES = listed(__name__, "currencies")
_DIGITS = re.compile(
    r"([-+−]?\d+(?:[.,:]\d+)*)"  # then an ending, a hyphenated word, or what may be a unit
    r"(?:st|nd|rd|th|['’]s|ish|-([a-z][a-z-]*)|([a-z%]+))?"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


class Number(NamedTuple):
    value: str
    unit: str | None
    at: int  # the index of its token
    is_loose: bool = False


def keeps_numbers(source: Reading, candidate: Reading) -> bool:
    """A number may be spelt out, and may move with its phrase."""
    old = [n._replace(is_loose=False) if _counts_one(source, n.at) else n for n in numbers(source)]
    new = numbers(candidate)  # A "one" that comes is mostly idiom: "one after another".
    return (
        _accounts_for(old, new)
        and _accounts_for(new, old)
        and all(_keeps_unit(number, new, candidate) for number in old if not number.is_loose)
        and not trade_places(source, _places(old), candidate, _places(new))
    )


def is_plain_number(text: str) -> bool:
    """Whether it is a number, with at most a unit or a hyphenated word, and so is no code."""
    found = _DIGITS.fullmatch(text.lower())
    if not (found and found[3]):
        return bool(found)
    is_code = text != text.lower() and len(found[3]) == 1  # as seat 12A is, and 4K
    return _unit(found[3]) is not None and not is_code


@remembered
def numbers(reading: Reading) -> list[Number]:
    return list(_numbers(reading))


def _numbers(reading: Reading) -> Iterator[Number]:
    words, at = reading.words, 0
    while at < len(words):
        start, parts = at, _parts(reading, at)
        at += 1
        if not parts:
            continue
        is_loose = words[start].partition("-")[0] in _LOOSE
        while _goes_on(parts[-1], word_at(words, at)):
            parts += _parts(reading, at)
            at, is_loose = at + 1, False
        *values, unit = parts if not parts[-1][-1].isdigit() else [*parts, word_at(words, at)]
        currency = word_at(words, start - 1 - (word_at(words, start - 1) == "."))
        unit = currency if currency in _CURRENCIES else unit
        yield Number(_total(values), _unit(unit), start, is_loose)


def _parts(reading: Reading, at: int) -> list[str]:
    """The values in a token, and then any word that is joined to them: "two-day" gives 2, day."""
    token = reading.tokens[at]
    if token.protected:
        found = _DIGITS.fullmatch(token.word) if is_plain_number(token.text) else None
        if found is None:
            return []
        joined = (found[2] or found[3] or "").partition("-")[0]
        return [_THOUSANDS.sub("", found[1]), *filter(None, [joined])]
    parts = []
    for word in token.word.split("-"):
        parts.append(_VALUES.get(word) or _MULTIPLES.get(word) or word)
        if parts[-1] == word:
            return parts if len(parts) > 1 else []
    return parts


def _counts_one(reading: Reading, at: int) -> bool:
    """As in "bring one bag", but not in "no one came" or "which one works"."""
    following = reading.tokens[at + 1 : at + 2]
    is_bare = word_at(reading.words, at - 1) not in _BEFORE_PRONOUN
    return reading.words[at] == "one" and is_bare and any(token.stem for token in following)


def _unit(word: str) -> str | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def _goes_on(value: str, word: str) -> bool:
    """Whether the word is part of the number before it, as in "2 million" and "twenty five"."""
    is_tens = len(value) == 2 and value[1] == "0" and value != "10"
    is_digit = word.isalpha() and len(_VALUES.get(word, "")) == 1 and word not in _LOOSE - {"one"}
    return word in _MULTIPLES or (is_tens and is_digit)


def _total(values: list[str]) -> str:
    """As of "twenty five" or "2 hundred"."""
    if len(values) == 1 or not (digits := "".join(values)).isdecimal() or len(digits) > 40:
        return " ".join(values)
    total = 0
    for value in values:
        total = (total or 1) * int(value) if value in _MULTIPLES.values() else total + int(value)
    return str(total)


def _accounts_for(wanted: list[Number], given: list[Number]) -> bool:
    """A number may give way to a loose one, as "one month" does to "a month", if that is new."""
    old, new = (Counter((n.value, n.is_loose) for n in own) for own in (wanted, given))
    lost, added = old - new, new - old
    return all(n <= added[value, True] for (value, is_loose), n in lost.items() if not is_loose)


def _keeps_unit(number: Number, others: list[Number], candidate: Reading) -> bool:
    """The unit may stand apart from its number, as in "3 or 4 working days"."""
    units = {other.unit for other in others if other.value == number.value}
    if number.unit is None or number.unit in units:
        return True
    return None in units and any(_unit(w) == number.unit for w in candidate.words)


def _places(found: list[Number]) -> dict[int, str]:
    return {number.at: number.value for number in found if not number.is_loose}
