"""The rules that a model chooses among, and whether they account for a rewrite."""

from collections.abc import Iterable, Iterator
from heapq import nlargest

from tgls.tasks.formality.rules.notation import Match, Rule, Rules, article_for, bundled_rules
from tgls.text.memory import remembered
from tgls.text.tables import word_set
from tgls.text.words import splice, split_words

FREE_MARKS = word_set(", . ; ?")  # A rewrite may add, drop and exchange these.
_READINGS = 30  # Following every way to read "really really really..." would take quadratic time.


class Choices:
    """The bundled choices, and the (phrase, replacement) pairs learned for one corpus."""

    def __init__(self, learned: Iterable[tuple[str, str]] = ()) -> None:
        own = (Rule(words_of(old), new) for old, new in learned)
        self._rules = Rules([*bundled_rules("confusions"), *bundled_rules("choices"), *own])
        self.matches = remembered(self._matches)
        self._explained = remembered(self._explain, lambda pair: sum(map(len, pair)))

    def _matches(self, text: str) -> list[Match]:
        """Finds the rules that match, outside names and protected spans."""
        words = split_words(text)
        barred = {
            at
            for at, word in enumerate(words)
            if word.protected or (word.text != word.text.lower() and at and word.text != "I")
        }
        found = self._rules.matches(words_of(text))
        return [match for match in found if barred.isdisjoint(range(match.first, match.last))]

    def applied(self, text: str) -> Iterator[str]:
        """The text after each rule that fits it."""
        for first, last, new in self.matches(text):
            changed = splice(text, first, last, new)
            words = words_of(changed)
            if 0 < first < len(words) and words[first - 1] in ("a", "an"):
                changed = splice(changed, first - 1, first, article_for(words[first]))
            yield changed

    def explain(self, source: str, candidate: str) -> bool:
        """Whether the candidate is the source, but for these rules, case and the free marks."""
        return self._explained((source, candidate))

    def _explain(self, pair: tuple[str, str]) -> bool:
        source, candidate = pair
        old = [_plain(word) for word in words_of(source)]
        new = [_plain(word) for word in words_of(candidate) if word not in FREE_MARKS]
        reached: list[set[int]] = [{0}, *(set() for _ in old)]  # places in `new`, for each in `old`
        moves = [Match(at, at + 1, "" if w in FREE_MARKS else w) for at, w in enumerate(old)]
        for first, last, phrase in sorted([*moves, *self.matches(source)]):
            words = _phrase(phrase) if phrase != old[first] else [phrase]
            places = nlargest(_READINGS, reached[first])
            reached[last] |= {
                at + len(words) for at in places if new[at : at + len(words)] == words
            }
        return len(new) in reached[-1]


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.text.lower().replace("’", "'") for word in split_words(text))


@remembered
def _phrase(text: str) -> list[str]:
    return [_plain(word) for word in words_of(text) if word not in FREE_MARKS]


def _plain(word: str) -> str:
    return "a" if word == "an" else word
