"""What only looks like a fact in chat: a smiley, "b4", "2" for "to", "LOL", a word in capitals."""

import re
from collections import Counter

from tgls.guards import Rule
from tgls.guards.numbers import numbers
from tgls.guards.reading import Reading, read
from tgls.tasks.formality.rules.marks import without_faces
from tgls.text.lexicon import DETERMINERS, PREPOSITIONS
from tgls.text.memory import remembered
from tgls.text.ordinary import is_ordinary
from tgls.text.pair import Pair
from tgls.text.tables import listed, listed_classes
from tgls.text.words import Word, is_mark, split_words

_WITHOUT = re.compile(r"\bw/o(?:ut)?\b")
_SPELLINGS = listed_classes(__name__, "spellings")
_ASIDES = listed(__name__, "asides")  # They stand at the edge of a clause.
_SHORTHAND = listed(__name__, "shorthand")
_BEFORE_A_CODE = DETERMINERS | PREPOSITIONS | listed(__name__, "labels")


def allowing_chat(rule: Rule, source: Reading, candidate: Reading) -> bool:
    """Whether the rule holds as the texts are, or else once the source's chat is spelt out."""
    if rule(source, candidate):
        return True
    return rule(*map(read, _without_chat(Pair(source.text, candidate.text))))


def _spell_out(pair: Pair) -> Pair:
    source, candidate = (_WITHOUT.sub("without", without_faces(text)) for text in pair)
    words = split_words(source)
    old, new = (Counter(w.text.lower() for w in split_words(t)) for t in (source, candidate))
    lost, added = old - new, new - old
    added["to"] += added["too"]
    measured = {n.value for n in numbers(read(source)) if n.unit not in (None, "unit")}  # not "4 u"
    pieces, cursor = [], 0
    for at, word in enumerate(words):
        text = word.text
        typed = text.lower() if at == 0 else text  # Elsewhere, "B4" is a seat.
        spelling = None if typed in measured else _SPELLINGS.get(typed)
        if spelling and lost[typed] and added[spelling]:
            lost[typed] -= 1
            added[spelling] -= 1
            text = spelling
        elif _is_chat(words, at) or (new[text.lower()] and is_ordinary(text)):
            text = text.lower()
        pieces += [source[cursor : word.start], text]
        cursor = word.end
    return Pair("".join(pieces) + source[cursor:], candidate)


_without_chat = remembered(_spell_out, lambda pair: sum(map(len, pair)))


def _is_chat(words: tuple[Word, ...], at: int) -> bool:
    """Not "LOL" in "use coupon LOL", nor "BTW" in "fly to BTW"."""
    word = words[at].text.lower()
    if word in _SHORTHAND or (word in _ASIDES and not words[at].text.isupper()):
        return True
    opens = at == 0 or is_mark(words[at - 1])
    closes = at + 1 == len(words) or is_mark(words[at + 1]) or words[at + 1].text.isupper()
    return word in _ASIDES and (opens or (closes and words[at - 1].text not in _BEFORE_A_CODE))
