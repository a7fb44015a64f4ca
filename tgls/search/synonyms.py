"""Synonyms: words that fill the same slot in the corpus, and that an entailment model confirms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from tgls.runtime.progress import progress
from tgls.text.lexicon import content_stem, stem
from tgls.text.pair import Pair
from tgls.text.words import splice, split_words

# A synonym is trusted in every sentence, so it must clear a far higher bar than one rewrite.
SYNONYM_ENTAILMENT = 0.8
MOST_RIVALS = 8  # A slot that more words fill than this holds topics ("learn X"), not synonyms.
# Support over the geometric mean of the two words' counts. "Get" and "use" meet by chance.
MIN_ASSOCIATION = 0.008
CONTEXTS = 4  # sentences for each of the two words, in all of which the meaning must hold


class Swap(NamedTuple):
    """One word put for another, in sentences that have nothing else in common."""

    old: str
    new: str
    trials: list[Pair]
    support: int


def suggest_swaps(
    groups: Mapping[frozenset[str], Sequence[str]], count: int, min_support: int
) -> list[Swap]:
    """The words that most often stand in the same place of otherwise equal groups."""
    slots: dict[tuple[frozenset[str], str, str], set[str]] = defaultdict(set)
    uses: dict[str, list[tuple[str, int]]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for key, (text, *_) in groups.items() if count else ():
        words = split_words(text)
        for at, word in enumerate(words[1:-1], start=1):
            root = None if word.protected else content_stem(word.text)
            if root and len(key) > 1 and word.text.islower() and word.text.isalpha():
                slots[key - {root}, words[at - 1].text, words[at + 1].text].add(word.text)
                counts[word.text] += 1
                if len(uses[word.text]) < CONTEXTS:
                    uses[word.text].append((text, at))
    supports = Counter(
        pair
        for rivals in slots.values()
        if len(rivals) <= MOST_RIVALS
        for pair in combinations(sorted(rivals), 2)
        if not _is_derivation(*pair)
    )

    def trials(old: str, new: str) -> list[Pair]:
        return [Pair(text, splice(text, at, at + 1, new)) for text, at in uses[old]]

    return [
        Swap(old, new, trials(old, new) + trials(new, old), support)
        for (old, new), support in sorted(supports.items(), key=lambda i: (-i[1], i[0]))[:count]
        if support >= max(min_support, MIN_ASSOCIATION * (counts[old] * counts[new]) ** 0.5)
    ]


def _is_derivation(one: str, other: str) -> bool:
    """As "manager" and "management", which entailment models confuse. Not "color", "colour"."""
    return one[:3] == other[:3] and abs(len(one) - len(other)) >= 2


def confirm_swaps(
    swaps: Sequence[Swap], same: Callable[[Sequence[Pair]], list[bool]]
) -> list[Swap]:
    """Keeps the swaps that pass every trial. Most fail their first, and are tried no further."""
    with progress("mine trials", 2 * CONTEXTS, "passes") as bar:
        for trial in range(2 * CONTEXTS):
            verdicts = iter(same([s.trials[trial] for s in swaps if trial < len(s.trials)]))
            swaps = [swap for swap in swaps if trial >= len(swap.trials) or next(verdicts)]
            bar.update()
    return list(swaps)


def synonyms_of(swaps: Iterable[Swap]) -> dict[str, list[str]]:
    """Stem to stems, both ways."""
    found = defaultdict(set)
    for swap in swaps:
        old, new = stem(swap.old), stem(swap.new)
        found[old].add(new)
        found[new].add(old)
    return {key: sorted(found[key]) for key in sorted(found)}
