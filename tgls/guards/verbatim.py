"""The fact rules on what must stay exactly: codes, addresses, placeholders and quotations."""

import unicodedata

from tgls.guards.numbers import is_plain_number
from tgls.guards.reading import Reading, trade_places
from tgls.text.memory import remembered
from tgls.text.words import quotations


def keeps_spans(source: Reading, candidate: Reading) -> bool:
    """Protected spans survive verbatim, as often as before, and none is brought in.

    So do tabs, control characters and direction marks.
    """
    old, new = _spans(source), _spans(candidate)
    return (
        sorted(old.values()) == sorted(new.values())
        and _unseen(source) == _unseen(candidate)
        and not trade_places(source, old, candidate, new)
    )


def keeps_quotations(source: Reading, candidate: Reading) -> bool:
    """A full stop or a comma may move across the closing mark."""
    return _quoted(source) == _quoted(candidate)


@remembered
def _spans(reading: Reading) -> dict[int, str]:
    protected = ((at, token) for at, token in enumerate(reading.tokens) if token.protected)
    codes = ((at, token) for at, token in protected if token.word not in ("a.m.", "p.m."))
    return {at: token.text for at, token in codes if not is_plain_number(token.text)}


def _unseen(reading: Reading) -> list[str]:
    text = reading.text
    return [] if text.isprintable() else [c for c in text if unicodedata.category(c)[0] == "C"]


@remembered
def _quoted(reading: Reading) -> list[str]:
    return sorted(reading.text[start:end].rstrip(".,") for start, end in quotations(reading.text))
