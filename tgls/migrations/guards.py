"""The section `guards`, which params.yaml and a model's tgls.json share."""

from collections.abc import MutableMapping
from typing import Any

_LEFT_TO_THE_CRITIC = ("roles", "logic", "form")


def is_papers(guards: Any) -> bool:
    """Only the paper's settings checked neither content nor meaning."""
    return "content" not in guards.get("rules", ["content"]) and not guards.get("min_entailment")


def migrate_guards(guards: Any) -> None:
    """In place. Quotations are kept wherever spans were."""
    if not isinstance(guards, MutableMapping) or not isinstance(rules := guards.get("rules"), list):
        return  # Validation will name the fault.
    if is_papers(guards):
        guards["critic"] = None
    guards.pop("min_entailment", None)
    added = ["quotations"] if "spans" in rules and "quotations" not in rules else []
    guards["rules"] = [*(rule for rule in rules if rule not in _LEFT_TO_THE_CRITIC), *added]
