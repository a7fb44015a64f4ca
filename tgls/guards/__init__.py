"""Rule guards: cheap checks that a candidate means what its source means.

Each rule compares the readings of two texts. docs/guards.md lists what each keeps.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from tgls.errors import UserError
from tgls.guards import facts, form, logic, roles
from tgls.guards.reading import Reading, read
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


def is_users_own(guard: Guard) -> bool:
    return guard.name == "terms" or guard.name not in (*rule_names(), "entailment")


def rule_guards(
    names: Sequence[str],
    *,
    protected_terms: Sequence[str] = (),
    denied_terms: Sequence[str] = (),
    synonyms: Mapping[str, Collection[str]] | None = None,
) -> list[RuleGuard]:
    """The named guards, in order. `synonyms` maps a stem to the stems that may replace it."""
    rules = _rules(protected_terms, denied_terms, synonyms or {})
    if unknown := [name for name in names if name not in rules]:
        raise UserError(f'no rule guard is named "{unknown[0]}" (known: {", ".join(rules)})')
    return [RuleGuard(name, rules[name]) for name in names]


def rule_names() -> tuple[str, ...]:
    """Every name that `rule_guards` accepts."""
    return tuple(_rules((), (), {}))


def _rules(
    protected_terms: Sequence[str],
    denied_terms: Sequence[str],
    synonyms: Mapping[str, Collection[str]],
) -> dict[str, Rule]:
    return {
        "spans": facts.keeps_spans,
        "numbers": facts.keeps_numbers,
        "negation": logic.keeps_negation,
        "names": facts.keeps_names,
        "roles": roles.keeps_roles,
        "question": logic.keeps_question,
        "logic": logic.keeps_logic,
        "terms": facts.KeepsTerms.of(protected_terms, denied_terms),
        "content": facts.KeepsContent(synonyms),
        "form": form.keeps_form,
    }
