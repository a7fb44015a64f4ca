"""Search's rules on what a sentence claims or asks: negation, conditions, tense and mood."""

import re
from typing import NamedTuple

from tgls.guards.openings import HOW_TO, POSSIBLE
from tgls.guards.reading import Reading, Token, word_at
from tgls.text.lexicon import (
    AUXILIARIES,
    BE,
    DO,
    HAVE,
    NEGATORS,
    PREPOSITIONS,
    QUANTIFIERS,
    is_past,
    stem,
)
from tgls.text.memory import remembered
from tgls.text.tables import listed, listed_classes, word_classes, word_set

_SAME_NEGATOR = word_classes("not no, neither nor")
_SCOPE_ENDS = listed(__name__, "scope_ends")
_BOUND_BY_NOT = QUANTIFIERS | word_set("to always exactly even just")
_PARTIAL = {f"not{word}" for word in word_set("all every both always")}
_POLES = {  # each word's scale, and whether it is the first end of that
    word: (scale, word == scale.split()[0])
    for scale in (
        "on off",
        "more less",
        "over under",
        "above below",
        "before after",
        "enable disable",
        "increase decrease",
        "maximum minimum",
    )
    for word in scale.split()
}
_POLARITY_AFFIX = re.compile(r"^(?:un|in|im|il|ir|dis|non|anti|mis|de|ab|a)-?|(?:less|-free)$")

_CONDITIONS = listed_classes(__name__, "conditions")
_OPERATORS = _CONDITIONS | listed_classes(__name__, "operators")
_BIND_NEXT_WORD = word_set("more less only")
_TAKES_PARTICLE = frozenset(map(stem, listed(__name__, "takes_particle")))
_PAST_AUXILIARIES = word_set("was were did had")
_SAME_AS_PARTICIPLE = listed(__name__, "same_as_participle")
_CLAUSE_ENDS = listed(__name__, "clause_ends")


class _Negation(NamedTuple):
    negator: str
    clause: set[str]  # its content stems
    target: str | None  # the next of them; None in "Why didn't ...", where the subject comes first


def keeps_scope(source: Reading, candidate: Reading) -> bool:
    """Each negation stays in its clause, and no word gains or loses a negative affix."""
    before, after = _negations(source), _negations(candidate)
    if len(before) != len(after):
        return False
    shared = set(source.stems) & set(candidate.stems)
    for old, new in zip(before, after, strict=True):
        has_left = old.clause.isdisjoint(new.clause) and (old.clause | new.clause) & shared
        has_moved = old.target != new.target and {old.target, new.target} <= shared
        if old.negator != new.negator or has_left or has_moved:
            return False
    lost, added = _exchanged(source, candidate)
    return not _has_opposite(lost, added) and not _has_opposite(added, lost)


def keeps_polarity(source: Reading, candidate: Reading) -> bool:
    """What is left of `keeps_scope` when the words may change. Nor may "on" become "off"."""
    lost, added = _exchanged(source, candidate)
    before, after = _negations(source), _negations(candidate)
    if len(before) != len(after):
        return False
    shared = set(source.stems) & set(candidate.stems)
    for old, new in zip(before, after, strict=True):
        if old.clause.isdisjoint(new.clause) and old.clause & shared and new.clause & shared:
            return False
        if old.negator != new.negator and _PARTIAL & {old.negator, new.negator}:
            return False
    gone, come = (
        {_POLES[word] for word in set(one.words) - set(other.words) if word in _POLES}
        for one, other in ((source, candidate), (candidate, source))
    )
    is_reversed = any((scale, not end) in come for scale, end in gone)
    return not (is_reversed or _has_opposite(lost, added) or _has_opposite(added, lost))


def _exchanged(source: Reading, candidate: Reading) -> tuple[set[str], set[str]]:
    """The content words that are lost, and those that are brought in."""
    shared = set(source.stems) & set(candidate.stems)
    lost = {token.word for token in source.body if token.stem and token.stem not in shared}
    added = {token.word for token in candidate.body if token.stem and token.stem not in shared}
    return lost, added


@remembered
def _negations(reading: Reading) -> list[_Negation]:
    if NEGATORS.isdisjoint(reading.words):
        return []
    negations = []
    clause: set[str] = set()
    for index, token in enumerate(reading.tokens):
        if token.word in _SCOPE_ENDS and word_at(reading.words, index - 1) not in NEGATORS:
            clause = set()
        elif token.word in NEGATORS:
            negator = _SAME_NEGATOR.get(token.word, token.word)
            following = word_at(reading.words, index + 1)  # "Not all" is not "all ... not".
            negator += following * (following in _BOUND_BY_NOT)
            is_inverted = any(index in (o.end, o.end + 1) for o in reading.openings)
            target = None if is_inverted else _first_stem(reading.tokens[index:])
            negations.append(_Negation(negator, clause, target))
        elif token.stem:
            clause.add(token.stem)
    return sorted(negations, key=lambda negation: negation.negator)


def _first_stem(tokens: tuple[Token, ...]) -> str | None:
    return next((token.stem for token in tokens if token.stem), None)


def _has_opposite(affixed: set[str], plain: set[str]) -> bool:
    roots = {stem(word.removesuffix("ful")) for word in plain}
    return any(stem(_POLARITY_AFFIX.sub("", word)) in roots for word in affixed)


def keeps_question(source: Reading, candidate: Reading) -> bool:
    """A statement stays a statement, and a question asks for the same kind of answer."""
    return _questions(source) == _questions(candidate)


def _questions(reading: Reading) -> tuple[int, list[str]]:
    return reading.words.count("?"), sorted([opening.kind for opening in reading.openings])


def keeps_logic(source: Reading, candidate: Reading) -> bool:
    """Conditions, connectives, quantifiers, particles, modality and tense are as they were."""
    return (
        _operators(source) == _operators(candidate)
        and _keeps_conditions(source, candidate)
        and _keeps_tense(source, candidate)
        and not _swaps_be_and_do(source, candidate)
    )


@remembered
def _operators(reading: Reading) -> list[str]:
    words = reading.body_words
    operators = []
    for index, word in enumerate(words):
        if word in _OPERATORS and not _is_idle(words, index):
            bound = _first_stem(reading.body[index:]) if word in _BIND_NEXT_WORD else None
            operators.append(_OPERATORS[word] + (bound or ""))
        elif word in _IN_CONTEXT and (operator := _IN_CONTEXT[word](reading, index)):
            operators.append(operator)
    return sorted(operators)


def _is_idle(words: tuple[str, ...], index: int) -> bool:
    """The modal adds nothing in "what would happen if"."""
    following = word_at(words, index + 1)
    return (words[index], following) in (("will", "happen"), ("would", "happen"))


def _particle(reading: Reading, index: int) -> str | None:
    """The "on" of "turn on" or "leave it on", but not of "on Monday"."""
    words = reading.body_words
    is_phrasal = stem(word_at(words, index - 1)) in _TAKES_PARTICLE
    return words[index] if is_phrasal else _stranded(reading, index)


def _stranded(reading: Reading, index: int) -> str | None:
    """The preposition that ends "who do you work for"."""
    words = reading.body_words
    is_last = word_at(words, index + 1) in _CLAUSE_ENDS or index + 1 == len(words)
    return words[index] if is_last else None


def _have(reading: Reading, index: int) -> str | None:
    """The "have" that owns or obliges, but not the one that forms a tense."""
    words = reading.body_words
    if word_at(words, index + 1) == "to":
        return "must"
    ahead = words[index + 1 : index + 5]
    return None if any(is_past(w) or w in _SAME_AS_PARTICIPLE for w in ahead) else "have"


def _do(reading: Reading, index: int) -> str | None:
    """The last "do" of "what does a lawyer do"."""
    words = reading.body_words
    if words[index] in DO and word_at(words, index + 1) == "not":
        return None
    if words[index] not in DO or (index == 0 and _body_starts_at_verb(reading)):
        return "do"
    for earlier in reversed(words[:index]):
        if earlier in _CLAUSE_ENDS:
            break
        if earlier in AUXILIARIES or earlier == "to":
            return "do"
    return None


def _body_starts_at_verb(reading: Reading) -> bool:
    """Whether the first opening runs up to the main verb, as "how can I" does."""
    return bool(reading.openings) and reading.openings[0].kind in (HOW_TO, POSSIBLE)


def _some(reading: Reading, index: int) -> str | None:
    """The "some" of "why do some people", but not of "what are some books"."""
    before = word_at(reading.body_words, index - 1)
    is_subject = index == 0 or before in AUXILIARIES or before == "that"
    is_request = before in BE and any(o.kind in ("what", "who") for o in reading.openings)
    return "some" if is_subject and not is_request else None


_IN_CONTEXT = {
    **dict.fromkeys(PREPOSITIONS, _stranded),
    "on": _particle,
    "in": _particle,
    "some": _some,
    **dict.fromkeys(HAVE, _have),
    **dict.fromkeys(DO | {"doing", "done"}, _do),
}


def _keeps_conditions(source: Reading, candidate: Reading) -> bool:
    """What followed "if" or "before" still does."""
    if _CONDITIONS.keys().isdisjoint(source.body_words):
        return True
    shared = set(source.stems) & set(candidate.stems)
    return _conditions(source, shared) == _conditions(candidate, shared)


def _conditions(reading: Reading, shared: set[str]) -> set[tuple[str, str]]:
    conditions = set()
    pending = None
    for token in reading.body:
        if token.word in _CONDITIONS:
            pending = _CONDITIONS[token.word]
        elif token.word in _CLAUSE_ENDS:
            pending = None
        elif pending and token.stem and token.stem in shared:
            conditions.add((pending, token.stem))
            pending = None
    return conditions


def _keeps_tense(source: Reading, candidate: Reading) -> bool:
    old, new = _past_auxiliaries(source), _past_auxiliaries(candidate)
    if old != new:  # "What caused it" may become "What was the cause of it".
        return old + _simple_pasts(source) == new + _simple_pasts(candidate)
    changed = _past_stems(source) ^ _past_stems(candidate)
    if changed & set(source.stems) & set(candidate.stems):
        return False
    return not changed or _simple_pasts(source) == _simple_pasts(candidate)


def _past_auxiliaries(reading: Reading) -> int:
    return len([word for word in reading.words if word in _PAST_AUXILIARIES])


@remembered
def _past_stems(reading: Reading) -> frozenset[str]:
    return frozenset([t.stem for t in reading.body if t.stem and is_past(t.word)])


def _simple_pasts(reading: Reading) -> int:
    """How many verbs are past without an auxiliary's help."""
    count = 0
    is_participle = False
    for token in reading.tokens:
        if token.word in _CLAUSE_ENDS:
            is_participle = False
        elif token.word in BE or token.word in HAVE:
            is_participle = True
        elif token.stem and is_past(token.word) and not is_participle:
            count += 1
    return count


def _swaps_be_and_do(source: Reading, candidate: Reading) -> bool:
    """As in "how is it work" for "how does it work": the verb changed, and nothing to suit it."""
    old, new = _first_auxiliary(source), _first_auxiliary(candidate)
    if not ((old in BE and new in DO) or (old in DO and new in BE)):
        return False
    return {t.word for t in source.body if t.stem} == {t.word for t in candidate.body if t.stem}


def _first_auxiliary(reading: Reading) -> str | None:
    return next(filter(AUXILIARIES.__contains__, reading.body_words), None)
