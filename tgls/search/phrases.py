"""A sentence as its content words and the phrases around them, which is what rules replace."""

from typing import NamedTuple

from tgls.text.lexicon import content_stems
from tgls.text.memory import remembered
from tgls.text.words import split_words

OPENING, WORD = "opening", "word"


class Phrase(NamedTuple):
    """Openings such as "how do I" and single words can be swapped anywhere. What links two
    content words depends on them, so its place names both: "difference _ cat".
    """

    place: str
    text: str  # lower case, but for "I"
    first: int
    last: int  # one past its last word


@remembered
def phrases_of(text: str) -> tuple[Phrase, ...]:
    """Opening, word, link, word, ..., word, link. Any but a word may be empty."""
    words = split_words(text)
    stop = len(words) - (bool(words) and words[-1].text in "?.!")
    content = [at for at in range(stop) if content_stems(words[at].text)]

    def phrase(place: str, first: int, last: int) -> Phrase:
        span = text[words[first].start : words[last - 1].end] if first < last else ""
        spelled = ("I" if part == "i" else part for part in span.lower().split())
        return Phrase(place, " ".join(spelled).replace("’", "'"), first, last)

    if not content:
        return ()
    found = [phrase(OPENING, 0, content[0])]
    for at, following in zip(content, [*content[1:], stop], strict=True):
        place = f"{words[at].text} _ {words[following].text if following < stop else ''}"
        found += [phrase(WORD, at, at + 1), phrase(place.lower(), at + 1, following)]
    return tuple(found)
