"""The rule of close wording: a rewrite keeps its source's content words."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tgls.guards.reading import Reading
from tgls.text.lexicon import FRAME_NOUNS, PRAISE, stem
from tgls.text.memory import remembered
from tgls.text.tables import word_classes

_TOPICAL_FRAME_WORDS = FRAME_NOUNS | PRAISE | {"possible"}
_SAME_FRAME_WORD = word_classes("way ways method methods, good great best")


@dataclass(frozen=True)
class KeepsContent:
    """No content word is lost or brought in, except in exchange for a synonym."""

    synonyms: Mapping[str, Collection[str]]

    def __call__(self, source: Reading, candidate: Reading) -> bool:
        before, after = _content(source), _content(candidate)
        lost, added = before - after, after - before
        return all(any(self._swaps(old, new) for new in added) for old in lost) and all(
            any(self._swaps(old, new) for old in lost) for new in added
        )

    def _swaps(self, old: str, new: str) -> bool:
        return new in self.synonyms.get(old, ())


@remembered
def _content(reading: Reading) -> Counter[str]:
    """Content stems, and the frame words that stand outside any opening and so are the topic."""
    topical = [
        _topical_stem(reading, index)
        for index, word in enumerate(reading.body_words)
        if word in _TOPICAL_FRAME_WORDS
    ]
    return Counter([*reading.stems, *topical])


def _topical_stem(reading: Reading, index: int) -> str:
    """A request for "the best book" may become "a good book"; "is it good" asks less."""
    word = reading.body_words[index]
    is_request = any(opening.kind in ("what", "who", "where") for opening in reading.openings)
    if word in PRAISE and not is_request:
        return word
    return stem(_SAME_FRAME_WORD.get(word, word))
