"""Guards, how they are applied, and the fact rules. docs/guards.md lists what each rule keeps.

A rule compares the readings of two texts, and needs no model.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Protocol, get_args

from tgls.errors import UserError
from tgls.guards.names import keeps_names
from tgls.guards.negation import keeps_negation
from tgls.guards.numbers import keeps_numbers
from tgls.guards.reading import Reading, is_question, read
from tgls.guards.terms import KeepsTerms
from tgls.guards.verbatim import keeps_quotations, keeps_spans
from tgls.settings import GuardName
from tgls.text.pair import Pair

Rule = Callable[[Reading, Reading], bool]


class Guard(Protocol):
    """Says which candidates may stand for their sources."""

    @property
    def name(self) -> str: ...

    def allows(self, pairs: Sequence[Pair]) -> list[bool]: ...


@dataclass(frozen=True)
class RuleGuard:
    """A guard that needs no model."""

    name: str
    rule: Rule

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        return [self.rule(read(source), read(candidate)) for source, candidate in pairs]


def fact_rules(
    protected: Sequence[str] = (), denied: Sequence[str] = (), *, has_critic: bool
) -> dict[str, Rule]:
    """`protected` and `denied` are the user's terms. With no critic, negation is held closer."""
    return {
        "spans": keeps_spans,
        "quotations": keeps_quotations,
        "numbers": keeps_numbers,
        "names": keeps_names,
        "negation": partial(keeps_negation, has_critic=has_critic),
        "question": stays_a_question,
        "terms": KeepsTerms.of(protected, denied),
    }


def switched_on(rules: Mapping[str, Rule], names: Collection[str]) -> list[RuleGuard]:
    return [RuleGuard(name, rule) for name, rule in rules.items() if name in names]


def is_users_own(guard: Guard) -> bool:
    return guard.name == "terms" or guard.name not in (*get_args(GuardName), "critic", "feedback")


def stays_a_question(source: Reading, candidate: Reading) -> bool:
    """It may lose its mark only if its opening still asks."""
    return "?" not in source.words or is_question(candidate)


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
