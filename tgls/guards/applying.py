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


def _allowed(guards: Sequence[Guard], pairs: Sequence[Pair]) -> list[int]:
    return [row for row, name in enumerate(refusals(guards, pairs)) if name is None]


def permitted(guards: Sequence[Guard], source: str, texts: Iterable[str], count: int) -> list[str]:
    """The first `count` distinct texts that every guard allows. It takes no more than it needs."""
    found: dict[str, None] = {}
    remaining = iter(texts)
    while batch := [Pair(source, text) for text in islice(remaining, count - len(found))]:
        found |= dict.fromkeys(batch[row].candidate for row in _allowed(guards, batch))
    return list(found)


def first_permitted(
    guards: Sequence[Guard], sources: Sequence[str], rankings: Sequence[Sequence[str]], count: int
) -> list[list[str]]:
    """`permitted` for many sources together, which suits guards that need a model."""
    found: list[list[str]] = [[] for _ in sources]
    remaining = [iter(ranking) for ranking in rankings]
    while batch := [
        (row, text)
        for row, texts in enumerate(remaining)
        for text in islice(texts, count - len(found[row]))
    ]:
        for index in _allowed(guards, [Pair(sources[row], text) for row, text in batch]):
            row, text = batch[index]
            found[row].append(text)
    return found
