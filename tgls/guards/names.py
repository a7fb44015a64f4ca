"""The fact rule on names: each keeps its spelling and its part, and none is brought in."""

from itertools import pairwise

from tgls.guards.reading import Reading, Token, trade_places
from tgls.text.lexicon import ACRONYMS, STOP_WORDS
from tgls.text.memory import remembered
from tgls.text.ordinary import CALENDAR, is_ordinary
from tgls.text.tables import listed, word_set

LONGEST_INITIALISM = 3  # letters. A longer ordinary word in capitals is only emphasis.
_NAMES_WHEN_CAPITALISED = word_set("May Will") | ACRONYMS
_NO_NAMES = listed(__name__, "common_initialisms")


def keeps_names(source: Reading, candidate: Reading) -> bool:
    """A name may gain a capital, or lose those that were only shouting."""
    old, new = _names_at(source), _names_at(candidate)
    typed, written = ({_key(_bare(token)) for token in r.tokens} for r in (source, candidate))
    spelt = {_key(_bare(token)) for token in candidate.tokens if token.text != token.text.lower()}
    kept = written if is_headline(source) else spelt
    return (
        all(name in kept or (at in source.initials and name in written) for at, name in old.items())
        and typed.issuperset(new.values())
        and _keeps_joints(source, candidate)
        and not trade_places(source, old, candidate, new)
    )


@remembered
def names(reading: Reading) -> frozenset[str]:
    """The words whose capitals are not explained by their place or by the text's style."""
    return frozenset(_bare(reading.tokens[at]) for at in _names_at(reading))


@remembered
def is_headline(reading: Reading) -> bool:
    """Whether the text is in Title Case or in capitals throughout."""
    words = [token for token in reading.tokens if token.text.isalpha() and token.word != "i"]
    if any(token.text.islower() and token.word not in STOP_WORDS for token in words):
        return False
    return any(token.text[0].isupper() and token.word in STOP_WORDS for token in words[1:])


@remembered
def _names_at(reading: Reading) -> dict[int, str]:
    return {
        at: _key(_bare(token))
        for at, token in enumerate(reading.tokens)
        if token.text != token.text.lower() and not token.protected and _is_name(reading, at)
    }


def _is_name(reading: Reading, at: int) -> bool:
    text = _bare(token := reading.tokens[at])
    if text in _NO_NAMES:
        return False
    if not is_ordinary(text):
        return True
    if is_headline(reading) or (token.word in STOP_WORDS and text not in _NAMES_WHEN_CAPITALISED):
        return False
    if text.isupper():
        return len(text) <= LONGEST_INITIALISM
    return at not in reading.initials or text[1:] != text[1:].lower()


def _keeps_joints(source: Reading, candidate: Reading) -> bool:
    """A possessive inside a name, as in "Sadler's Wells", neither comes nor goes."""
    if len(known := names(source)) < 2:
        return True

    def joints(reading: Reading) -> set[tuple[str, bool, str]]:
        bare = ((_bare(a), _bare(a) != a.text, _bare(b)) for a, b in pairwise(reading.tokens))
        return {(a, owns, b) for a, owns, b in bare if a in known and b in known}

    old = joints(source)
    return not any((a, not owns, b) in old for a, owns, b in joints(candidate) - old)


def _bare(token: Token) -> str:
    return token.text.removesuffix("'s").removesuffix("’s")


def _key(name: str) -> str:
    """The same for each way to write a name. Chat leaves out apostrophes, as in "at Toms"."""
    name = name.lower().replace("'", "").replace("’", "")
    return CALENDAR.get(name, name).removesuffix("s")
