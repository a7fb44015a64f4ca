"""Phrases that mined paraphrases put in each other's place, as a move of the search."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from tgls.search.edits import State
from tgls.text.lexicon import content_stems
from tgls.text.words import splice, split_words

Phrase = tuple[str, ...]  # in lower case, with the word before it and the word after it
Swaps = Mapping[Phrase, Counter[str]]

LONGEST = 4  # words
MIN_SUPPORT = 2  # pairs. A pair's only difference counts double: nothing else hangs on it.
EDGE = ""  # stands before a sentence's first word, and for its closing mark


def learn_swaps(paraphrases: Iterable[tuple[str, Sequence[str]]]) -> Swaps:
    """A phrase is known only between the words that stood around it, so that it still fits.

    Both phrases must hold a content word. Function words depend on more than their neighbours.
    """
    swaps: dict[Phrase, Counter[str]] = defaultdict(Counter)
    for source, targets in paraphrases:
        old = _framed(source)
        for target in targets:
            new, words = _framed(target), split_words(target)
            differences = _differences(old, new)
            for first, last, start, stop in differences:
                if 0 < last - first <= LONGEST and 0 < stop - start <= LONGEST:
                    phrase = target[words[start - 1].start : words[stop - 2].end]
                    if content_stems(phrase) and content_stems(" ".join(old[first:last])):
                        swaps[old[first - 1 : last + 1]][phrase] += 1 + (len(differences) == 1)
    return {
        place: Counter({new: count for new, count in own.items() if count >= MIN_SUPPORT})
        for place, own in swaps.items()
    }


def _framed(text: str) -> Phrase:
    words = [word.text.lower() for word in split_words(text.rstrip(".?!… "))]
    return (EDGE, *words, EDGE)


def _differences(old: Phrase, new: Phrase) -> list[list[int]]:
    """Where each difference starts and stops in both. One shared word does not divide two."""
    found: list[list[int]] = []
    matcher = SequenceMatcher(None, old[1:-1], new[1:-1], autojunk=False)
    for kind, *places in matcher.get_opcodes():
        first, last, start, stop = (place + 1 for place in places)
        if kind != "equal":
            if found and first - found[-1][1] <= 1:
                first, _, start, _ = found.pop()
            found.append([first, last, start, stop])
    return found


@dataclass(frozen=True, eq=False)
class Reword:
    """Applies a swap, drawn by its length and by how often the corpus showed it."""

    swaps: Swaps

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [self._swapped(state) for state in states]

    def _swapped(self, state: State) -> Iterator[str]:
        words = _framed(state.text)
        drawn = sorted(
            (state.rng.expovariate(support * (last - first)), first - 1, last - 1, new)
            for first in range(1, len(words) - 1)
            for last in range(first + 1, min(first + LONGEST + 1, len(words)))
            for new, support in self.swaps.get(words[first - 1 : last + 1], Counter()).items()
        )
        return (splice(state.text, first, last, new) for _, first, last, new in drawn)
