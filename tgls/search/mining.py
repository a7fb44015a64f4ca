"""People ask the same thing in many ways, so a corpus holds its own paraphrases.

Sentences with the same content words form a group. Groups give each sentence its neighbours,
the differences between neighbours give phrase rules, and groups one word apart give synonyms.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from tgls.search.guarding import Guard, permitted
from tgls.search.phrases import PhraseRules, phrases_of
from tgls.text.bleu import tokens
from tgls.text.lexicon import content_stems
from tgls.text.pair import Pair
from tgls.text.words import is_copy, splice, split_words

Key = frozenset[str]
Groups = dict[Key, list[str]]

MOST_TRIED = 24  # relatives that the guards look at, for one sentence
MOST_RIVALS = 8  # A slot that more words fill than this holds topics ("learn X"), not synonyms.
CONTEXTS = 4  # in each of which a synonym must keep the meaning
LONGEST_PHRASE = 7
RULES_PER_PHRASE = 16


class Swap(NamedTuple):
    """One word put for another, and sentences in which the corpus suggests it."""

    old: str
    new: str
    pairs: list[Pair]
    support: int


def group_sentences(sentences: Iterable[str]) -> Groups:
    groups: Groups = defaultdict(list)
    for sentence in sentences:
        if key := frozenset(content_stems(sentence)):
            groups[key].append(sentence)
    return dict(groups)


def suggest_swaps(groups: Groups, count: int, min_support: int) -> list[Swap]:
    """The words that most often stand in the same place of otherwise equal groups."""
    slots: dict[tuple[Key, str, str], dict[str, tuple[str, int]]] = defaultdict(dict)
    for key, members in groups.items():
        if len(key) < 2 or not count:
            continue
        words = split_words(members[0])
        plain = [word.text.lower() for word in words]
        for at, word in enumerate(words[1:-1], start=1):
            stems = content_stems(word.text)
            if stems and word.text.islower() and word.text.isalpha() and not word.protected:
                slot = (key.difference(stems), plain[at - 1], plain[at + 1])
                slots[slot][word.text] = (members[0], at)
    seen: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for rivals in slots.values():
        if len(rivals) <= MOST_RIVALS:
            for old, new in combinations(sorted(rivals), 2):
                seen[old, new].append(rivals[old])
    best = sorted(seen.items(), key=lambda item: (-len(item[1]), item[0]))[:count]
    return [
        Swap(
            old, new, [Pair(s, splice(s, at, at + 1, new)) for s, at in uses[:CONTEXTS]], len(uses)
        )
        for (old, new), uses in best
        if len(uses) >= min_support
    ]


def confirm_swaps(
    swaps: Sequence[Swap], same: Callable[[Sequence[Pair]], list[bool]]
) -> list[Swap]:
    """Keeps the swaps that keep the meaning in every context. Most fail at their first."""
    for context in range(CONTEXTS):
        verdicts = iter(same([s.pairs[context] for s in swaps if context < len(s.pairs)]))
        swaps = [swap for swap in swaps if context >= len(swap.pairs) or next(verdicts)]
    return list(swaps)


def synonyms_of(swaps: Iterable[Swap]) -> dict[str, list[str]]:
    """Stem to stems, both ways."""
    found = defaultdict(set)
    for swap in swaps:
        (old,), (new,) = content_stems(swap.old), content_stems(swap.new)
        found[old].add(new)
        found[new].add(old)
    return {stem: sorted(found[stem]) for stem in sorted(found)}


def find_neighbours(
    groups: Groups,
    synonyms: Mapping[str, Sequence[str]],
    guards: Sequence[Guard],
    count: int,
    seed: int,
) -> dict[str, list[str]]:
    """For each sentence that has any, up to `count` relatives that the guards allow."""
    neighbours = {}
    for key, members in groups.items():
        near = [key - {stem} | {other} for stem in sorted(key) for other in synonyms.get(stem, ())]
        relatives = [*members, *(text for other in near for text in groups.get(other, ()))]
        if len(relatives) < 2 or not count:
            continue
        typical = most_typical_first(relatives)
        for source in members:
            # Some noise in the order keeps a large group from having one target for all.
            rng = random.Random(f"{seed}/{source}")
            drawn = sorted(
                (rank * rng.random(), t) for rank, t in enumerate(typical[:MOST_TRIED], 1)
            )
            others = (text for _, text in drawn if not is_copy(text, source))
            if found := permitted(guards, source, others, count):
                neighbours[source] = found
    return neighbours


def most_typical_first(texts: Sequence[str]) -> list[str]:
    """By how many of the others share a text's word pairs. One writer's slip is seldom shared."""
    bigrams = {text: set(pairwise(("", *tokens(text), ""))) for text in texts}
    counts = Counter(bigram for own in bigrams.values() for bigram in own)
    return sorted(bigrams, key=lambda t: -sum(counts[b] for b in bigrams[t]) / len(bigrams[t]))


def find_rules(
    neighbours: Mapping[str, Sequence[str]], swaps: Iterable[Swap], min_support: int
) -> PhraseRules:
    """Phrases that neighbours use in the same place, counted once for each group, and synonyms."""
    seen: dict[tuple[str, str, str], set[Key]] = defaultdict(set)
    for source, others in neighbours.items():
        key, ours = frozenset(content_stems(source)), _phrases_by_place(source)
        for other in others:
            for place, new in _phrases_by_place(other).items():
                old = ours.get(place)
                if old and old != new and len(new.split()) <= LONGEST_PHRASE:
                    seen[place[0], old, new].add(key)
    supports = {rule: len(keys) for rule, keys in seen.items() if len(keys) >= min_support}
    for swap in swaps:
        supports["word", swap.old, swap.new] = supports["word", swap.new, swap.old] = swap.support
    rules: PhraseRules = defaultdict(list)
    for (kind, old, new), support in sorted(supports.items(), key=lambda item: (-item[1], item[0])):
        if len(rules[kind, old]) < RULES_PER_PHRASE:
            rules[kind, old].append((new, support))
    return dict(rules)


def _phrases_by_place(text: str) -> dict[tuple[str, str, str], str]:
    """(kind, content word before, content word after) -> phrase."""
    phrases = phrases_of(text)
    words = ["", *(phrase.text for phrase in phrases[1::2]), ""]
    return {
        (phrase.kind, before, after): phrase.text
        for phrase, (before, after) in zip(phrases[::2], pairwise(words), strict=False)
    }
