"""Search's rule on who does what to whom."""

from collections import Counter
from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import NamedTuple

from tgls.guards.names import names
from tgls.guards.reading import Reading, word_at
from tgls.text.lexicon import AUXILIARIES, DETERMINERS, FRAME_WORDS, PREPOSITIONS, is_gerund
from tgls.text.memory import remembered
from tgls.text.tables import listed_classes, word_set

_PERSONS = listed_classes(__name__, "persons")
_SPEAKERS = word_set("i you we")
_MARKS_OF_A_PARTY = frozenset("@{[<")
_POSSESSIVES = word_set("my your our his their its this these")
_COORDINATORS = word_set("and or vs versus /")
_TRANSPARENT = DETERMINERS | FRAME_WORDS

_SAME_PREPOSITION = listed_classes(__name__, "same_preposition")
_INTERCHANGEABLE = {
    "in": word_set("on at"),
    "on": word_set("at about"),
    "of": word_set("about in on for"),
}
_NEVER_IMPLIED = word_set("from than by against with without")
_GOVERNORS = PREPOSITIONS - word_set("up down out off vs versus")


class _Argument(NamedTuple):
    """A content word or a pronoun, and how it hangs on the one before it."""

    key: str
    word: str
    link: tuple[str, ...]


def keeps_roles(source: Reading, candidate: Reading) -> bool:
    """People stay who they are, and no two arguments trade places."""
    return (
        _keeps_persons(source, candidate)
        and _keeps_possessors(source, candidate)
        and _keeps_prepositions(source, candidate)
        and _keeps_links(source, candidate)
        and _keeps_order(source, candidate)
    )


def keeps_parties(source: Reading, candidate: Reading) -> bool:
    """What is left of `keeps_roles` when the words may change: nobody takes another's part."""
    before, after = _arguments(source), _arguments(candidate)
    is_close = keeps_roles(source, candidate)
    if is_close and set(source.stems) == set(candidate.stems):
        return True
    if _traded_places(before, after) or _span_order(source) != _span_order(candidate):
        return False
    named = {name.lower() for name in names(source) & names(candidate)}
    old, new = _prepositions(source), _prepositions(candidate)
    owners = _owners(source)
    return is_close or (
        not _turns_to_another_person(source, candidate)
        and all(owners.get(thing, own) == own for thing, own in _owners(candidate).items())
        and _name_order(before, named) == _name_order(after, named)
        and all({old[key], new[key]} != {"from", "to"} for key in old.keys() & new.keys())
        and not _neighbours_swapped(before, after)
    )


def _span_order(reading: Reading) -> list[str]:
    """Of addresses and placeholders, which may stand for people."""
    return [
        t.text for t in reading.tokens if t.protected and not _MARKS_OF_A_PARTY.isdisjoint(t.text)
    ]


def _turns_to_another_person(source: Reading, candidate: Reading) -> bool:
    """As "I" for "you", or a "she" from nowhere. Either may drop out of "can you tell me"."""
    old, new = ({_PERSONS.get(word) for word in r.words} for r in (source, candidate))
    is_swap = bool((old - new) & _SPEAKERS) and bool((new - old) & (_SPEAKERS | {"they"}))
    return is_swap or not (old ^ new).isdisjoint(("he", "she"))


def _traded_places(before: tuple[_Argument, ...], after: tuple[_Argument, ...]) -> bool:
    """As in "crows chase hawks" and "hawks hunt crows": each stands just as the other stood."""
    moves = {(a.key, b.key) for a, b in zip(before, after, strict=False) if a.link == b.link}
    places = {a.key: place for place, a in enumerate(before)}
    return any((b, a) in moves and abs(places[a] - places[b]) > 1 for a, b in moves)


def _keeps_persons(source: Reading, candidate: Reading) -> bool:
    persons = _persons(source)
    if persons != _persons(candidate):
        return False
    before, after = _owners(source), _owners(candidate)
    if any(before.get(thing, owners) != owners for thing, owners in after.items()):
        return False
    # "How do I" and "How do you" are alike until a "my" or a "your" gives them a referent.
    speakers = persons & _SPEAKERS
    return not speakers or _subjects(candidate) <= (_subjects(source) or speakers)


def _keeps_possessors(source: Reading, candidate: Reading) -> bool:
    """An "'s" comes or goes only in exchange for an "of"."""
    old, new = (
        {t.stem for t in reading.body if t.stem and t.word.endswith("'s")}
        for reading in (source, candidate)
    )
    gained = candidate.body_words.count("of") - source.body_words.count("of")
    return old == new or len(old) - len(new) == gained != 0


@remembered
def _owners(reading: Reading) -> dict[str, set[str]]:
    """Whose each thing is, where a "my" or a "her" says so."""
    owners: dict[str, set[str]] = {}
    for owner, thing in pairwise(reading.body):
        if thing.stem and (owner.word in _POSSESSIVES or owner.word == "her"):
            owners.setdefault(thing.stem, set()).add(_PERSONS[owner.word])
    return owners


def _subjects(reading: Reading) -> set[str]:
    return {_PERSONS.get(o.subject, o.subject) for o in reading.openings if o.subject}


@remembered
def _persons(reading: Reading) -> frozenset[str]:
    words = reading.body_words
    return frozenset(
        _PERSONS[word]
        for index, word in enumerate(words)
        if word in _PERSONS and not reading.body[index].stem and not _is_dummy_it(words, index)
    )


def _is_dummy_it(words: tuple[str, ...], index: int) -> bool:
    neighbours = {word_at(words, index - 1), word_at(words, index + 1)}
    return words[index] == "it" and not neighbours.isdisjoint(AUXILIARIES) and "to" in words[index:]


@remembered
def _arguments(reading: Reading) -> tuple[_Argument, ...]:
    arguments = []
    link: tuple[str, ...] = ()
    for _, word, stem, _ in reading.body:
        key = stem or (_PERSONS.get(word) if word not in _POSSESSIVES else None)
        if key:
            arguments.append(_Argument(key, word, link))
            link = ()
        elif word not in _TRANSPARENT:
            link = (*link[-3:], _SAME_PREPOSITION.get(word, word))
    return tuple(arguments)


def _keeps_prepositions(source: Reading, candidate: Reading) -> bool:
    """A word that came "from" somewhere does not now go "to" it."""
    before, after = _prepositions(source), _prepositions(candidate)
    if before == after:
        return True
    if _NEVER_IMPLIED.intersection(before.values()) != _NEVER_IMPLIED.intersection(after.values()):
        return False
    return all(_same_relation(before[key], after[key]) for key in before.keys() & after.keys())


@remembered
def _prepositions(reading: Reading) -> dict[str, str]:
    """The preposition that governs each argument, where one does."""
    governed: dict[str, str] = {}
    for key, word, link in _arguments(reading):
        if link and link[-1] in _GOVERNORS:
            is_purpose = link[-1] == "for" and is_gerund(word)  # "For learning" is "to learn".
            preposition = "to" if is_purpose else link[-1]
            governed.setdefault(key, preposition)
    return governed


def _same_relation(old: str, new: str) -> bool:
    return (
        old == new or new in _INTERCHANGEABLE.get(old, ()) or old in _INTERCHANGEABLE.get(new, ())
    )


def _keeps_links(source: Reading, candidate: Reading) -> bool:
    """Unchanged neighbours gain or lose no preposition: "world history", "world of history"."""
    before, after = _links(source), _links(candidate)
    return all(before.get(neighbours, linked) == linked for neighbours, linked in after.items())


@remembered
def _links(reading: Reading) -> dict[tuple[str, str], bool]:
    return {
        (a.word, b.word): not _GOVERNORS.isdisjoint(b.link)
        for a, b in pairwise(_arguments(reading))
        if a.key != "help"
    }


def _keeps_order(source: Reading, candidate: Reading) -> bool:
    before, after = _arguments(source), _arguments(candidate)
    if [a.key for a in before] == [a.key for a in after]:
        return True
    named = {name.lower() for name in names(source) | names(candidate)}
    return (
        _name_order(before, named) == _name_order(after, named)
        and "respectively" not in source.words
        and not _tears_a_compound(before, after)
        and not _neighbours_swapped(before, after)
        and not _swapped_around_pivot(before, after)
    )


def _coordinates(link: tuple[str, ...]) -> bool:
    return not _COORDINATORS.isdisjoint(link) and set(link) <= _COORDINATORS | {",", "."}


def _name_order(arguments: tuple[_Argument, ...], named: Collection[str]) -> list[str]:
    """The names in order, with those of one "A, B and C" sorted."""
    groups: list[list[str]] = []
    follows_name = False
    for key, word, link in arguments:
        is_name = word.removesuffix("'s") in named
        if is_name and follows_name and not link:
            groups[-1][-1] += " " + key
        elif is_name and follows_name and (_coordinates(link) or link == (",",)):
            groups[-1].append(key)
        elif is_name:
            groups.append([key])
        follows_name = is_name
    return [key for group in groups for name in sorted(group) for key in name.split()]


def _tears_a_compound(before: tuple[_Argument, ...], after: tuple[_Argument, ...]) -> bool:
    """As in "green tea or coffee" and "green coffee or tea"."""
    old, new = (
        {(a.key, b.key) for a, b in pairwise(arguments) if _coordinates(b.link)}
        for arguments in (before, after)
    )
    moved = {key for join in old ^ new for key in join}
    old, new = (
        {(a.key, b.key) for a, b in pairwise(arguments) if not b.link and b.key in moved}
        for arguments in (before, after)
    )
    return old != new


def _neighbours_swapped(before: tuple[_Argument, ...], after: tuple[_Argument, ...]) -> bool:
    """As in "dog food" and "food dog", or "the king of a country" and "the country of a king"."""
    old = {(a.key, b.link, b.key) for a, b in pairwise(before)}
    new = {(a.key, b.link, b.key) for a, b in pairwise(after)}
    return any((b, link, a) in new - old for a, link, b in old - new if not _coordinates(link))


def _swapped_around_pivot(before: tuple[_Argument, ...], after: tuple[_Argument, ...]) -> bool:
    """As in "dogs chase cats" and "cats chase dogs". Moving one phrase reverses no three words."""
    old, new = _unique_keys(before), _unique_keys(after)
    new_place = {key: place for place, key in enumerate(new)}
    places = [new_place[key] for key in old if key in new_place]
    highest_before = accumulate(places, max)
    lowest_after = reversed(list(accumulate(reversed(places), min)))
    return any(
        high > place > low
        for high, place, low in zip(highest_before, places, lowest_after, strict=True)
    )


def _unique_keys(arguments: tuple[_Argument, ...]) -> list[str]:
    counts = Counter(argument.key for argument in arguments)
    return [key for key, count in counts.items() if count == 1]
