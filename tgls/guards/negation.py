"""The fact rule on negation: no word that stays gains or loses its "not"."""

import re
from collections import Counter
from itertools import pairwise

from tgls.guards.reading import Reading
from tgls.text.lexicon import AUXILIARIES, DETERMINERS, NEGATORS, PREPOSITIONS, PRONOUNS, stem
from tgls.text.memory import remembered
from tgls.text.tables import listed

_NEGATORS = (NEGATORS | listed(__name__, "chat_negators")) - {"nor"}
_NEGATIVE_WORDS = frozenset(map(stem, listed(__name__, "negative_words")))
_PASSED_OVER = AUXILIARIES | DETERMINERS | PREPOSITIONS | PRONOUNS
_AFFIX = re.compile(r"^(?:un(?!til|der)|i[nmlr]|dis|non|mis)-?(?=\w{3})|(?<=\w{3})(?:less|-free)$")


def keeps_negation(source: Reading, candidate: Reading, has_critic: bool) -> bool:
    """Another word may do its work, as "failed to" and "unable" do.

    Where the negated word is replaced too, as from "not cheap" to "dear", the critic must judge.
    With no critic, that is refused.
    """
    fewer, more = sorted((source, candidate), key=lambda reading: len(_negated(reading)))
    come, gone = Counter(fewer.words), Counter(more.words)
    come, gone = come - gone, gone - come
    if not (lost := len(_negated(more)) - len(_negated(fewer))):
        return not _loses_affix(come, gone) and not _loses_affix(gone, come)
    stems = {"", *map(stem, fewer.words)}
    bared = Counter(_negated(more)) - Counter(_negated(fewer))
    staying = sum(n for word, n in bared.items() if word in stems or not has_critic)
    return min(lost, staying) <= sum(n for word, n in come.items() if _is_negative(word))


@remembered
def _negated(reading: Reading) -> list[str]:
    """For each negator, the stem of the word that it negates, or "" if none follows."""
    found, waiting = [], 0
    for word, following in pairwise((*reading.words, "")):
        if word in _NEGATORS or (word, following) == ("yet", "to"):
            waiting += 1
        elif word not in _PASSED_OVER:
            found += [stem(word) if word[-1].isalnum() else ""] * waiting
            waiting = 0
    return found + [""] * waiting


def _is_negative(word: str) -> bool:
    return stem(word) in _NEGATIVE_WORDS or _AFFIX.search(word) is not None


def _loses_affix(affixed: Counter[str], plain: Counter[str]) -> bool:
    """Whether one of the first is one of the second with a negative affix, as "unsafe" is.

    Not if another of the second does its work: "misspelt" may become "spelt wrong".
    """
    if any(stem(word) in _NEGATIVE_WORDS for word in plain):
        return False
    roots = {stem(word.removesuffix("ful")) for word in plain}
    return any(stem(_AFFIX.sub("", word)) in roots for word in affixed if _AFFIX.search(word))
