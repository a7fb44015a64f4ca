"""One analysis of a text, and what several guards ask of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from tgls.guards.openings import HOW_TO, Opening, find_openings
from tgls.text.lexicon import ARTICLES, content_stem, expand
from tgls.text.memory import remembered
from tgls.text.tables import word_set
from tgls.text.words import split_words

_SENTENCE_ENDS = word_set(". ? ! :")
_PART_OF_OPENING = word_set("take order ones")

Places = Mapping[int, str]  # what stands at some of a reading's tokens
Neighbour = tuple[int, str]  # -1 and the word before, or 1 and the stem after

_SAYS_NOTHING = ARTICLES | word_set("and or , / vs versus between")


class Token(NamedTuple):
    """A word or a mark. A contraction gives two tokens, of which the second has no text."""

    text: str
    word: str  # Lower case, spelt out.
    stem: str | None  # None unless it is a content word.
    protected: bool


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """A text's tokens, and its body: those left once the stock question openings are removed."""

    text: str
    tokens: tuple[Token, ...]
    words: tuple[str, ...]
    initials: frozenset[int]  # Tokens that begin a sentence or a quotation.
    openings: tuple[Opening, ...]
    body_words: tuple[str, ...]
    stems: tuple[str, ...]

    def __len__(self) -> int:
        """Lets guards remember what they derive from it, since a source meets many candidates."""
        return len(self.text)


@remembered
def read(text: str) -> Reading:
    """Analyse the text."""
    tokens = [
        token
        for word in split_words(text)
        for token in (_span if word.protected else _tokens)(word.text)
    ]
    words = tuple([token.word for token in tokens])
    openings = [o for o in find_openings(words) if not _asks_directions(tokens, o)]
    body = _body(tokens, openings)
    return Reading(
        text=text,
        tokens=tuple(tokens),
        words=words,
        initials=_initials(words),
        openings=tuple(openings),
        body_words=tuple([token.word for token in body]),
        stems=tuple([token.stem for token in body if token.stem]),
    )


def word_at(words: tuple[str, ...], index: int) -> str:
    """The word at `index`, or "" beyond either end."""
    return words[index] if 0 <= index < len(words) else ""


def trade_places(source: Reading, old: Places, candidate: Reading, new: Places) -> bool:
    """Whether two numbers, names or placeholders have taken each other's place.

    As in "from 5 to 10" and "from 10 to 5". A phrase that moves takes its neighbours along.
    """
    before, after = _beside(source, old), _beside(candidate, new)
    changes = [(own, after[word]) for word, own in before.items() if after.get(word, own) != own]
    return any(one == other[::-1] for one, other in combinations(changes, 2))


def is_question(reading: Reading) -> bool:
    """By its mark, or by its opening where the writer left the mark out."""
    return "?" in reading.words or any(opening.start == 0 for opening in reading.openings)


def _span(text: str) -> tuple[Token, ...]:
    return (Token(text, text.lower().replace(" ", "_"), text.lower(), True),)


@remembered
def _tokens(text: str) -> tuple[Token, ...]:
    if text == "&":
        return (Token(text, "and", None, False),)
    host, *clitics = expand(text)
    return Token(text, host, content_stem(text), False), *[
        Token("", clitic, None, False) for clitic in clitics
    ]


def _initials(words: tuple[str, ...]) -> frozenset[int]:
    initials = []
    expected = True
    for index, word in enumerate(words):
        if word in _SENTENCE_ENDS:
            expected = True
        elif expected and (len(word) > 1 or word.isalnum()):
            initials.append(index)
            expected = False
    return frozenset(initials)


def _asks_directions(tokens: list[Token], opening: Opening) -> bool:
    """In "the best way to Paris", a name stands where a how-to question has its verb."""
    if opening.kind != HOW_TO or opening.end >= len(tokens):
        return False
    after = tokens[opening.end]
    return (
        tokens[opening.end - 1].text == "to"
        and tokens[opening.start].word != "how"
        and after.text.istitle()
    )


def _body(tokens: list[Token], openings: list[Opening]) -> list[Token]:
    body = list(tokens)
    for opening in reversed(openings):
        # "Easiest" in "What is the easiest way to" is content, and stays.
        body[opening.start : opening.end] = [
            token
            for token in tokens[opening.start : opening.end]
            if token.stem and token.word not in _PART_OF_OPENING
        ]
    return body


def _beside(reading: Reading, places: Places) -> dict[Neighbour, set[str]]:
    found = defaultdict(set)
    for at, value in places.items():
        if (word := word_at(reading.words, at - 1)) not in _SAYS_NOTHING and at - 1 not in places:
            found[-1, word].add(value)
        following = reading.tokens[at + 1 : at + 2]
        if following and following[0].stem and at + 1 not in places:
            found[1, following[0].stem].add(value)
    return dict(found)
