"""How guards are applied."""

from collections.abc import Iterable, Sequence
from itertools import islice

from tgls.errors import UserError
from tgls.guards import Guard
from tgls.text.pair import Pair


def refusals(guards: Sequence[Guard], pairs: Sequence[Pair]) -> list[str | None]:
    """For each pair, the name of the first guard that refuses it. No later guard sees that pair."""
    found: list[str | None] = [None] * len(pairs)
    for guard in guards:
        if rows := [row for row, name in enumerate(found) if name is None]:
            verdicts = list(guard.allows([pairs[row] for row in rows]))
            if len(verdicts) != len(rows):
                raise UserError(
                    f'The guard "{guard.name}" gave {len(verdicts)} verdicts on {len(rows)} pairs.'
                    "\nMake its `allows` return one for each pair."
                )
            for row, is_allowed in zip(rows, verdicts, strict=True):
                found[row] = None if is_allowed else guard.name
    return found


def first_permitted(
    guards: Sequence[Guard], sources: Sequence[str], rankings: Sequence[Iterable[str]], count: int
) -> list[list[str]]:
    """The first `count` distinct texts of each source's ranking that every guard allows.

    It takes no more than it needs, and asks about all the sources at once, as suits a model.
    """
    found: list[dict[str, None]] = [{} for _ in sources]
    remaining = list(map(iter, rankings))
    while batch := [
        (row, text)
        for row, texts in enumerate(remaining)
        for text in islice(texts, count - len(found[row]))
    ]:
        refused = refusals(guards, [Pair(sources[row], text) for row, text in batch])
        for (row, text), name in zip(batch, refused, strict=True):
            if name is None:
                found[row][text] = None
    return list(map(list, found))


def permitted(guards: Sequence[Guard], source: str, texts: Iterable[str], count: int) -> list[str]:
    return first_permitted(guards, [source], [texts], count)[0]
