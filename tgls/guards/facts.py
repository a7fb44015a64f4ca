"""Guards on what a sentence mentions: spans, numbers, names, terms and content words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tgls.guards.reading import Reading, Token, word_at
from tgls.text.lexicon import (
    ACRONYMS,
    AUXILIARIES,
    BE,
    DETERMINERS,
    FRAME_NOUNS,
    PRAISE,
    PRONOUNS,
    STOP_WORDS,
    content_stem,
    is_gerund,
    stem,
)
from tgls.text.memory import remembered
from tgls.text.tables import listed, word_classes, word_set

_NUMBER_WORDS = listed(__name__, "number_words")
_BEFORE_PRONOUN_ONE = AUXILIARIES | word_set("which the no any best good this that")
_UNITS = frozenset(stem(unit) for unit in listed(__name__, "units"))
_CURRENCIES = listed(__name__, "currencies")
_BOUND_TO_NUMBER = word_set("- – — − / exactly")
_DIGIT = re.compile(r"\d")

_NAMES_WHEN_CAPITALISED = word_set("May Will") | ACRONYMS
_COMMON_FIRST_WORDS = listed(__name__, "common_first_words")
_ADVERB = re.compile(r"...(?:al|ul|nt|te|us|ve)ly$")
_AFTER_IMPERATIVE = DETERMINERS | PRONOUNS

_PROFANITY = re.compile(
    r"fuck|\b(?:\w*shit(?:s|ty|ting|heads?|holes?)?|(?:dumb|jack|smart)?(?:ass|arse)(?:es|holes?)?"
    r"|bitch(?:es|y)?|bastards?"
    r"|cunts?|dick(?:s|heads?)?|(?:god)?damn(?:ed)?|crap(?:py)?|piss(?:ed)?|sluts?|whores?"
    r"|wankers?|twats?|retard(?:s|ed)?|fag(?:got)?s?|nigg(?:er|a)s?)\b"
)

_ENDINGS = "(?:e?[sd]|ing)?"

_TOPICAL_FRAME_WORDS = FRAME_NOUNS | PRAISE | {"possible"}
_SAME_FRAME_WORD = word_classes("way ways method methods, good great best")


def keeps_spans(source: Reading, candidate: Reading) -> bool:
    """Protected spans survive verbatim, as often as before, and none is brought in.

    So do tabs, control characters and direction marks.
    """
    return _spans(source) == _spans(candidate) and _unseen(source) == _unseen(candidate)


def _unseen(reading: Reading) -> list[str]:
    text = reading.text
    return [] if text.isprintable() else [c for c in text if unicodedata.category(c)[0] == "C"]


def _spans(reading: Reading) -> list[str]:
    return sorted([token.text for token in reading.tokens if token.protected])


class _Quantity(NamedTuple):
    number: str
    unit: str
    counted: str | None


def keeps_numbers(source: Reading, candidate: Reading) -> bool:
    """Numbers keep their units and what they count, their sign and their order."""
    before, after = quantities(source), quantities(candidate)
    if not before and not after:
        return True
    counted = {quantity.counted for quantity in before} - {None}
    return len(before) == len(after) and all(
        old[:2] == new[:2] and (old.counted == new.counted or new.counted not in counted)
        for old, new in zip(before, after, strict=True)
    )


@remembered
def quantities(reading: Reading) -> list[_Quantity]:
    return [
        _quantity(reading, index)
        for index, token in enumerate(reading.body)
        if (_DIGIT.search(token.word) if token.protected else _is_number_word(reading, index))
    ]


def _is_number_word(reading: Reading, index: int) -> bool:
    words = reading.body_words
    if words[index] != "one":
        return words[index].partition("-")[0] in _NUMBER_WORDS
    following = word_at(words, index + 1)
    before = word_at(words, index - 1)
    if stem(following) in _UNITS or (following == "of" and before != "which"):
        return True
    if (index == 0 or before in BE) and content_stem(following or "."):  # "One payment failed."
        return True
    is_pronoun = index == 0 or before in _BEFORE_PRONOUN_ONE
    return not is_pronoun and following not in AUXILIARIES


def _quantity(reading: Reading, index: int) -> _Quantity:
    words = reading.body_words
    before = word_at(words, index - 2 if word_at(words, index - 1) == "." else index - 1)
    after = stem(word_at(words, index + 1))
    unit = (before if before in _CURRENCIES else "") + (after if after in _UNITS else "")
    counted = reading.body[index + 1].stem if index + 1 < len(words) else None
    return _Quantity(before * (before in _BOUND_TO_NUMBER) + words[index], unit, counted)


def keeps_names(source: Reading, candidate: Reading, ordinary: Collection[str] = ()) -> bool:
    """Names keep their spelling and case, and none is brought in.

    A first word with one of the `ordinary` stems has its capital from its place.
    """
    if not _keeps_joints(source, candidate):
        return False
    lost = names(source) - names(candidate) - _first_words(source, ordinary)
    if lost and not lost <= {_bare(token) for token in candidate.tokens}:
        return False
    added = (names(candidate) | _unknown_first_words(source, candidate)) - names(source)
    added -= _first_words(candidate, ordinary)
    return not added or {name.lower() for name in added} <= {
        _bare(token).lower() for token in source.tokens
    }


def _keeps_joints(source: Reading, candidate: Reading) -> bool:
    """A possessive inside a name, as in "Sadler's Wells", neither comes nor goes."""
    if len(known := names(source)) < 2:
        return True

    def joints(reading: Reading) -> set[tuple[str, bool, str]]:
        bare = ((_bare(a), _bare(a) != a.text, _bare(b)) for a, b in pairwise(reading.tokens))
        return {(a, owns, b) for a, owns, b in bare if a in known and b in known}

    old = joints(source)
    return not any((a, not owns, b) in old for a, owns, b in joints(candidate) - old)


def _first_words(reading: Reading, stems: Collection[str]) -> set[str]:
    """Not "Bill" in "Bill, where is it?", nor "Apple" in "Apple Pay failed"."""
    tokens = reading.tokens
    firsts = (
        tokens[index]
        for index in reading.initials
        if not any(t.word == "," or (t.stem and t.text.istitle()) for t in tokens[index + 1 :][:1])
    )
    return {_bare(token) for token in firsts if token.stem in stems and token.text[1:].islower()}


def _unknown_first_words(source: Reading, candidate: Reading) -> set[str]:
    """A new first word counts as a name even if, like "Irving", it looks like a verb."""
    firsts = (candidate.tokens[index] for index in candidate.initials)
    new = (t for t in firsts if t.stem and t.stem not in source.stems and t.text[0].isupper())
    return {_bare(token) for token in new if token.word not in _COMMON_FIRST_WORDS}


@remembered
def names(reading: Reading) -> frozenset[str]:
    """The words whose capitals are not explained by their place or by the text's style."""
    capitalised = [
        (index, token)
        for index, token in enumerate(reading.tokens)
        if token.text != token.text.lower() and token.word != "i"
    ]
    return frozenset([_bare(token) for index, token in capitalised if _is_name(reading, index)])


@remembered
def is_headline(reading: Reading) -> bool:
    """Whether the text is in Title Case or in capitals throughout."""
    words = [token for token in reading.tokens if token.text.isalpha() and token.word != "i"]
    if any(token.text.islower() and token.word not in STOP_WORDS for token in words):
        return False
    return any(token.text[0].isupper() and token.word in STOP_WORDS for token in words[1:])


def _is_name(reading: Reading, index: int) -> bool:
    token = reading.tokens[index]
    if index in reading.initials:
        return token.stem is not None and not _is_ordinary_first_word(reading, index)
    if token.stem:
        return True
    is_candidate = token.text in _NAMES_WHEN_CAPITALISED or token.word not in STOP_WORDS
    return is_candidate and not is_headline(reading)


def _is_ordinary_first_word(reading: Reading, index: int) -> bool:
    """Without a dictionary, a first word counts as a name unless it looks like a verb or adverb."""
    token = reading.tokens[index]
    return token.text.istitle() and (
        token.word in _COMMON_FIRST_WORDS
        or is_gerund(token.word)
        or _ADVERB.search(token.word) is not None
        or word_at(reading.words, index + 1) in _AFTER_IMPERATIVE
    )


def _bare(token: Token) -> str:
    return token.text.removesuffix("'s").removesuffix("’s")


@dataclass(frozen=True)
class KeepsTerms:
    """Protected terms stay verbatim; denied terms and profanity are never brought in."""

    protected: tuple[re.Pattern[str], ...]
    denied: tuple[re.Pattern[str], ...]

    @classmethod
    def of(cls, protected: Sequence[str], denied: Sequence[str]) -> "KeepsTerms":
        return cls(
            tuple(term_pattern(term) for term in protected if term.strip()),
            (_PROFANITY, *(term_pattern(term, _ENDINGS) for term in denied if term.strip())),
        )

    def __call__(self, source: Reading, candidate: Reading) -> bool:
        for term in self.protected:
            if sorted(term.findall(source.text)) != sorted(term.findall(candidate.text)):
                return False
        lowered = candidate.text.lower()
        for term in self.denied:
            found = term.findall(lowered)
            if found and not set(found) <= set(term.findall(source.text.lower())):
                return False
        return True


def term_pattern(term: str, ending: str = "") -> re.Pattern[str]:
    """Matches the term in any case, spacing and hyphenation, but not inside a longer Latin word."""
    first, *rest = map(re.escape, re.split(r"\s+|(?<=\w)-(?=\w)", term.strip()))
    # A gap that could take the term's own hyphens would make the search exponential, and one of
    # any length would make it quadratic.
    gaps = (r"\s{0,80}+" if part.startswith(r"\-") else r"[\s-]{1,80}+" for part in rest)
    phrase = first + "".join(map(str.__add__, gaps, rest))
    return re.compile(rf"(?<![a-z0-9])({phrase}){ending}(?![a-z0-9])", re.IGNORECASE)


@dataclass(frozen=True)
class KeepsContent:
    """No content word is lost or brought in, except in exchange for a synonym."""

    synonyms: Mapping[str, Collection[str]]

    def __call__(self, source: Reading, candidate: Reading) -> bool:
        before, after = _content(source), _content(candidate)
        lost, added = before - after, after - before
        return all(any(self._swaps(old, new) for new in added) for old in lost) and all(
            any(self._swaps(old, new) for old in lost) for new in added
        )

    def _swaps(self, old: str, new: str) -> bool:
        return new in self.synonyms.get(old, ())


@remembered
def _content(reading: Reading) -> Counter[str]:
    """Content stems, and the frame words that stand outside any opening and so are the topic."""
    topical = [
        _topical_stem(reading, index)
        for index, word in enumerate(reading.body_words)
        if word in _TOPICAL_FRAME_WORDS
    ]
    return Counter([*reading.stems, *topical])


def _topical_stem(reading: Reading, index: int) -> str:
    """A request for "the best book" may become "a good book"; "is it good" asks less."""
    word = reading.body_words[index]
    is_request = any(opening.kind in ("what", "who", "where") for opening in reading.openings)
    if word in PRAISE and not is_request:
        return word
    return stem(_SAME_FRAME_WORD.get(word, word))
