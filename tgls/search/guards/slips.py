"""Slips that a generator makes with one small word, and that a language model forgives."""

from itertools import pairwise

from tgls.search.guards.facts import names
from tgls.search.guards.reading import Reading, word_at
from tgls.text.lexicon import (
    ARTICLES,
    AUXILIARIES,
    DETERMINERS,
    QUESTION_WORDS,
    is_past,
    is_plural,
    word_set,
)

_MAKES_DEFINITE = word_set("of between and")


def has_slip(source: Reading, candidate: Reading) -> bool:
    return (
        _gives_a_name_an_article(source, candidate)
        or _drops_a_needed_the(source, candidate)
        or _breaks_inversion(source, candidate)
        or _puts_which_before_a_verb(source, candidate)
        or _only_pluralises(source, candidate)
    )


def _gives_a_name_an_article(source: Reading, candidate: Reading) -> bool:
    """As in "Is the Ada Lovelace right?"."""
    named = names(source)
    determined = {b.text for a, b in pairwise(source.tokens) if a.word in DETERMINERS}
    return any(
        a.word in ARTICLES and b.text in named and b.text not in determined
        for a, b in pairwise(candidate.tokens)
    )


def _drops_a_needed_the(source: Reading, candidate: Reading) -> bool:
    """As in "What are effects of salt?"."""
    old, new = source.words, candidate.words
    return any(
        word == "the"
        and word_at(old, at + 2) in _MAKES_DEFINITE
        and (word_at(old, at - 1), old[at + 1]) in pairwise(new)
        and (word_at(old, at - 1), old[at + 1]) not in pairwise(old)
        for at, word in enumerate(old)
    )


def _breaks_inversion(source: Reading, candidate: Reading) -> bool:
    """As in "Why I get emails?" and "How is tea is made?"."""

    def lacks_auxiliary(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
        inverted = word_at(long, 0) in QUESTION_WORDS and word_at(long, 1) in AUXILIARIES
        return inverted and short[:2] == (long[0], word_at(long, 2))

    old, new = source.words, candidate.words
    if lacks_auxiliary(new, old):
        return True
    return lacks_auxiliary(old, new) and old.count(new[1]) == new.count(new[1]) - 1 > 0


def _puts_which_before_a_verb(source: Reading, candidate: Reading) -> bool:
    """As in "Which causes rust?". A plural noun would have its own verb close behind."""
    words = candidate.words
    if (word_at(source.words, 0), word_at(words, 0)) != ("what", "which"):
        return False
    following = word_at(words, 1)
    looks_like_verb = following not in AUXILIARIES and (is_plural(following) or is_past(following))
    return looks_like_verb and word_at(words, 2) not in AUXILIARIES


def _only_pluralises(source: Reading, candidate: Reading) -> bool:
    """As in "Who built the first bridges?" for "the first bridge": nothing asks for the change."""
    if len(source.tokens) != len(candidate.tokens):
        return False
    pairs = zip(source.tokens, candidate.tokens, strict=True)
    changes = [(old, new) for old, new in pairs if old.word != new.word]
    return bool(changes) and all(
        old.stem and old.stem == new.stem and is_plural(new.word) for old, new in changes
    )
