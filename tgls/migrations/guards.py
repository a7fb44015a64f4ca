"""The section `guards`, which params.yaml and a model's tgls.json share."""

from collections.abc import MutableMapping
from typing import Any

_LEFT_TO_THE_CRITIC = ("roles", "logic", "form")


def checks_no_meaning(guards: Any) -> bool:
    """As in the paper's settings, which checked neither content nor entailment."""
    return _has_rules(guards) and not ("content" in guards["rules"] or guards.get("min_entailment"))


def migrate_guards(guards: Any) -> None:
    """In place. Quotations are kept wherever spans were."""
    if not _has_rules(guards):
        return  # Validation will name the fault.
    guards.pop("min_entailment", None)
    rules = guards["rules"]
    for rule in [rule for rule in rules if rule in _LEFT_TO_THE_CRITIC]:
        rules.remove(rule)
    if "spans" in rules and "quotations" not in rules:
        rules.insert(rules.index("spans") + 1, "quotations")


def _has_rules(guards: Any) -> bool:
    return isinstance(guards, MutableMapping) and isinstance(guards.get("rules"), list)
