"""People ask the same thing in many ways, so a corpus holds its own paraphrases.

Sentences with the same content words form a group. Groups give each sentence its neighbours,
and the differences within groups give phrase rules.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise, permutations
from statistics import fmean

from tgls.guards import Guard
from tgls.guards.applying import permitted
from tgls.search.phrases import OPENING, WORD, Phrase, phrases_of
from tgls.search.synonyms import Swap
from tgls.store.mined import PhraseRules
from tgls.text.bleu import tokens
from tgls.text.lexicon import content_stems
from tgls.text.words import is_copy, splice

Key = frozenset[str]
Groups = dict[Key, list[str]]

MOST_TRIED = 24  # sentences of a group that the guards look at, for one sentence
LONGEST_PHRASE = 7
RULES_PER_PHRASE = 16
OPENINGS_READ, COMMON_OPENINGS, OPENING_TRIALS = 20_000, 60, 8
OPENING_AGREEMENT = 0.75
SHORTEST_OPENING = 3  # words. Shorter ones, such as "what does", are bound to what follows.


def group_sentences(sentences: Iterable[str]) -> Groups:
    groups: Groups = defaultdict(list)
    for sentence in sentences:
        if key := frozenset(content_stems(sentence)):
            groups[key].append(sentence)
    return dict(groups)


def find_neighbours(
    groups: Groups,
    synonyms: Mapping[str, Sequence[str]],
    guards: Sequence[Guard],
    count: int,
    seed: int,
) -> dict[str, list[str]]:
    """For each sentence that has any, up to `count` others of its group that the guards allow."""
    neighbours = {}
    for key, members in groups.items():
        near = [key - {stem} | {other} for stem in sorted(key) for other in synonyms.get(stem, ())]
        others = [*members, *(text for other in near for text in groups.get(other, ()))]
        if len(others) < 2 or not count:
            continue
        typical = most_typical_first(others)
        for source in members:
            # Some noise in the order keeps a large group from having one target for all.
            rng = random.Random(f"{seed}/{source}")
            drawn = sorted(
                (rank * rng.random(), t) for rank, t in enumerate(typical[:MOST_TRIED], 1)
            )
            ordered = (text for _, text in drawn if not is_copy(text, source))
            if found := permitted(guards, source, ordered, count):
                neighbours[source] = found
    return neighbours


def most_typical_first(texts: Sequence[str]) -> list[str]:
    """By how many of the others share a text's word pairs. One writer's slip is seldom shared."""
    bigrams = {text: set(pairwise(("", *tokens(text), ""))) for text in texts}
    counts = Counter(bigram for own in bigrams.values() for bigram in own)
    return sorted(bigrams, key=lambda t: -sum(counts[b] for b in bigrams[t]) / len(bigrams[t]))


def find_rules(
    groups: Groups, swaps: Iterable[Swap], guards: Sequence[Guard], min_support: int
) -> PhraseRules:
    """Phrases that a group's sentences use in the same place, and synonyms.

    A rule's support is the number of groups in which the guards allow that one swap. Two
    sentences that differ in other ways too can therefore still teach it.
    """
    supports: Counter[tuple[str, str, str]] = Counter()
    for members in groups.values():
        if len(members) > 1:
            supports.update(_swaps_within(members[:MOST_TRIED], guards))
    for rule in _opening_swaps(chain.from_iterable(groups.values()), guards, min_support):
        supports[rule] = max(supports[rule], min_support)
    for swap in swaps:
        supports[WORD, swap.old, swap.new] = supports[WORD, swap.new, swap.old] = swap.support
    rules: PhraseRules = defaultdict(list)
    for (place, old, new), support in sorted(
        supports.items(), key=lambda item: (-item[1], item[0])
    ):
        if support >= min_support and len(rules[place, old]) < RULES_PER_PHRASE:
            rules[place, old].append((new, support))
    return dict(rules)


def _opening_swaps(
    sentences: Iterable[str], guards: Sequence[Guard], min_count: int
) -> Iterator[tuple[str, str, str]]:
    """Common openings that the guards take for the same, in most sentences tried.

    These need no two sentences alike, so a small or varied corpus has them too.
    """
    trials: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for text in islice(sentences, OPENINGS_READ):
        for opening in phrases_of(text)[:1]:
            if opening.last >= SHORTEST_OPENING:
                trials[opening.text].append((text, opening.last))
    frequent = (opening for opening, own in trials.items() if len(own) >= min_count)
    common = sorted(frequent, key=lambda opening: -len(trials[opening]))[:COMMON_OPENINGS]
    for old, new in permutations(common, 2):
        allowed = [
            bool(permitted(guards, text, [splice(text, 0, last, new)], 1))
            for text, last in trials[old][:OPENING_TRIALS]
        ]
        if fmean(allowed) >= OPENING_AGREEMENT:
            yield OPENING, old, new


def _swaps_within(members: Sequence[str], guards: Sequence[Guard]) -> set[tuple[str, str, str]]:
    # Openings are rivals only before the same word: "how to learn", but "tips for learning".
    places: dict[tuple[str, str], dict[str, tuple[str, Phrase]]] = defaultdict(dict)
    for text in members:
        phrases = phrases_of(text)
        for phrase in phrases[::2]:
            if len(phrase.text.split()) <= LONGEST_PHRASE:
                following = phrases[1].text if phrase.place == OPENING else ""
                places[phrase.place, following].setdefault(phrase.text, (text, phrase))
    return {
        (old.place, old.text, new.text)
        for rivals in places.values()
        for (text, old), (_, new) in permutations(rivals.values(), 2)
        if permitted(guards, text, [splice(text, old.first, old.last, new.text)], 1)
    }
