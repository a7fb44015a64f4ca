"""Slips that a generator makes with one small word, and that a language model forgives."""

import re
from itertools import pairwise

from tgls.guards.names import names
from tgls.guards.reading import Reading, word_at
from tgls.text.lexicon import (
    ARTICLES,
    AUXILIARIES,
    BE,
    DETERMINERS,
    DO,
    FILLERS,
    HAVE,
    PRAISE,
    QUESTION_WORDS,
    STOP_WORDS,
    is_past,
    is_plural,
)
from tgls.text.tables import word_set

_MAKES_DEFINITE = word_set("of between and")
_DEFINITE = word_set("the my your our his her their")
_CODE_OR_SLOT = re.compile(r"^[{\[<%]|^\$\{|[_/]|[A-Za-z].*\d|\d-")
_SKELETON = BE | DO | HAVE | word_set("i it there")
_CHOOSES = PRAISE | word_set("most least better worse top more")


def has_slip(source: Reading, candidate: Reading) -> bool:
    return (
        _gives_a_name_an_article(source, candidate)
        or _drops_a_needed_the(source, candidate)
        or _breaks_inversion(source, candidate)
        or _puts_which_before_a_verb(source, candidate)
        or _strands_not(source, candidate)
        or _rewords_a_label(source, candidate)
        or _makes_indefinite(source, candidate)
        or _moves_tense_off_did(source, candidate)
        or _only_pluralises(source, candidate)
        or _asks_to_choose_from_nothing(source, candidate)
        or _confuses_a_kind_with_one_of_it(source, candidate)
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
    """As in "What are effects of salt?" and "Shop shuts at six."."""
    old, new = source.words, candidate.words
    if word_at(old, 0) == "the" != word_at(new, 0) and old[1:3] == new[:2]:
        return True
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


def _turns_what_into_which(source: Reading, candidate: Reading) -> bool:
    return (word_at(source.words, 0), word_at(candidate.words, 0)) == ("what", "which")


def _puts_which_before_a_verb(source: Reading, candidate: Reading) -> bool:
    """As in "Which causes rust?". A plural noun would have its own verb close behind."""
    words = candidate.words
    if not _turns_what_into_which(source, candidate):
        return False
    following = word_at(words, 1)
    looks_like_verb = following not in AUXILIARIES and (is_plural(following) or is_past(following))
    return looks_like_verb and word_at(words, 2) not in AUXILIARIES


def _strands_not(source: Reading, candidate: Reading) -> bool:
    """As in "Why did not the bank call?"."""

    def is_stranded(reading: Reading) -> bool:
        start = int(word_at(reading.words, 0) in QUESTION_WORDS - {"what", "which", "who"})
        following = [token.text for token in reading.tokens[start + 1 : start + 2]]
        inverted = word_at(reading.words, start) in AUXILIARIES and "?" in reading.words
        return inverted and following == ["not"]

    return is_stranded(candidate) and not is_stranded(source)


def _rewords_a_label(source: Reading, candidate: Reading) -> bool:
    """As in "orders QT-55" and "arrive in {date}". A language model cannot read codes or slots."""

    def labels(reading: Reading) -> list[tuple[str, ...]]:
        words = reading.body_words
        return sorted(
            (word_at(words, at - 2) * (word_at(words, at - 2) in DETERMINERS), words[at - 1])
            for at, token in enumerate(reading.body)
            if at and token.protected and _CODE_OR_SLOT.search(token.text)
        )

    return labels(source) != labels(candidate)


def _makes_indefinite(source: Reading, candidate: Reading) -> bool:
    """As in "a refund" for "my refund", and "apps" for "the app": no longer that very one."""
    definite = {b.stem: b.word for a, b in pairwise(source.body) if a.word in _DEFINITE and b.stem}
    ordinary = set(pairwise(source.words))
    return any(
        a.word in ("a", "an") or (a.word not in DETERMINERS and b.word != definite[b.stem])
        for a, b in pairwise(candidate.tokens)
        if b.stem and b.stem in definite and (a.word, b.word) not in ordinary
    )


def _moves_tense_off_did(source: Reading, candidate: Reading) -> bool:
    """As in "Do Noor hired Felix?"."""
    old, new = source.body_words, candidate.body_words
    return new.count("did") < old.count("did") and sum(w in DO for w in new) >= sum(
        w in DO for w in old
    )


def _only_pluralises(source: Reading, candidate: Reading) -> bool:
    """As in "Who built the first bridges?" for "the first bridge": nothing asks for the change."""
    if len(source.tokens) != len(candidate.tokens):
        return False
    pairs = zip(source.tokens, candidate.tokens, strict=True)
    changes = [(old, new) for old, new in pairs if old.word != new.word]
    return bool(changes) and all(
        old.stem and old.stem == new.stem and is_plural(new.word) for old, new in changes
    )


def _asks_to_choose_from_nothing(source: Reading, candidate: Reading) -> bool:
    """As in "Which is the meaning of life?"."""
    words = candidate.words
    if not _turns_what_into_which(source, candidate):
        return False
    offers_choice = any(word in _CHOOSES or word.endswith("est") for word in words[2:7])
    return word_at(words, 1) in AUXILIARIES and not offers_choice


def _confuses_a_kind_with_one_of_it(source: Reading, candidate: Reading) -> bool:
    """As between "What is a bond?" and "What is the bond?"."""
    old, new = source.words, candidate.words
    if not old[1:2] == new[1:2] == ("is",) or old[3:4] != new[3:4]:
        return False
    return "the" in old[2:3] + new[2:3] and not {"a", "an"}.isdisjoint(old[2:3] + new[2:3])


def changes_skeleton(source: Reading, candidate: Reading) -> bool:
    """The other words are as they were, so "be", "do", "have", "I", "it" and "there" must be.

    As in "Are there any fee?", "What is the like to fly?" and "Which a lawyer do?".
    """
    if _flesh(source) != _flesh(candidate) or AUXILIARIES.isdisjoint(source.words):
        return False
    watched = _SKELETON
    if _opening_lengths(source) != _opening_lengths(candidate):
        watched -= DO  # "Why do cats purr" is "What is the reason cats purr".
    old, new = (sorted(filter(watched.__contains__, r.body_words)) for r in (source, candidate))
    return old != new


def _flesh(reading: Reading) -> list[str]:
    words = (word for word in reading.body_words if word[0].isalnum())
    return [w for w in words if w not in STOP_WORDS and w not in FILLERS and w not in PRAISE]


def _opening_lengths(reading: Reading) -> list[int]:
    return [opening.end - opening.start for opening in reading.openings]
