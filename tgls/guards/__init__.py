"""Guards, and the fact rules that every rewrite must pass. docs/guards.md lists what each keeps.

A rule compares the readings of two texts, and needs no model.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, get_args

from tgls.config import GuardName
from tgls.guards.names import keeps_names
from tgls.guards.negation import keeps_negation
from tgls.guards.numbers import keeps_numbers
from tgls.guards.questions import stays_a_question
from tgls.guards.reading import Reading, read
from tgls.guards.terms import KeepsTerms
from tgls.guards.verbatim import keeps_quotations, keeps_spans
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


def fact_rules(protected: Sequence[str] = (), denied: Sequence[str] = ()) -> dict[str, Rule]:
    """`protected` and `denied` are the user's terms."""
    return {
        "spans": keeps_spans,
        "quotations": keeps_quotations,
        "numbers": keeps_numbers,
        "names": keeps_names,
        "negation": keeps_negation,
        "question": stays_a_question,
        "terms": KeepsTerms.of(protected, denied),
    }


def switched_on(rules: Mapping[str, Rule], names: Collection[str]) -> list[RuleGuard]:
    return [RuleGuard(name, rule) for name, rule in rules.items() if name in names]


def is_users_own(guard: Guard) -> bool:
    return guard.name == "terms" or guard.name not in (*get_args(GuardName), "critic", "feedback")
