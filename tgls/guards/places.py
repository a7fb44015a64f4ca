"""Whether two numbers, names or placeholders have taken each other's place."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

from tgls.guards.reading import Reading, word_at
from tgls.text.lexicon import ARTICLES
from tgls.text.tables import word_set

Places = Mapping[int, str]  # what stands at some of a reading's tokens
Neighbour = tuple[int, str]  # -1 and the word before, or 1 and the stem after

_SAYS_NOTHING = ARTICLES | word_set("and or , / vs versus between")


def trade_places(source: Reading, old: Places, candidate: Reading, new: Places) -> bool:
    """As in "from 5 to 10" and "from 10 to 5". A phrase that moves takes its neighbours along."""
    before, after = _beside(source, old), _beside(candidate, new)
    changes = [(own, after[word]) for word, own in before.items() if after.get(word, own) != own]
    return any(one == other[::-1] for one, other in combinations(changes, 2))


def _beside(reading: Reading, places: Places) -> dict[Neighbour, set[str]]:
    found = defaultdict(set)
    for at, value in places.items():
        if (word := word_at(reading.words, at - 1)) not in _SAYS_NOTHING and at - 1 not in places:
            found[-1, word].add(value)
        following = reading.tokens[at + 1 : at + 2]
        if following and following[0].stem and at + 1 not in places:
            found[1, following[0].stem].add(value)
    return dict(found)
