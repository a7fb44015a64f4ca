"""The earlier champions that could serve again, and the best of them."""

from collections.abc import Iterator

from tgls.ops.registry.history import History
from tgls.ops.registry.versions import DELETING, Registry, Version
from tgls.store.forgotten import Forgotten


def standing(
    registry: Registry, history: History, forgotten: Forgotten, passed_over: list[str]
) -> Iterator[Version]:
    """Latest first. Why the others could not serve is added to `passed_over`."""
    versions = {version.number: version for version in registry.versions()}
    for number in history.past_champions():
        if (version := versions.get(number)) is None or DELETING in version.tags:
            passed_over.append(f"version {number} is deleted")
        elif history.withdrawal(version.model_id):
            passed_over.append(f"version {number} is withdrawn")
        elif not registry.has_files(version):
            passed_over.append(f"the files of version {number} cannot be found")
        elif reason := registry.bar(version, forgotten):
            passed_over.append(f"version {number} {reason}")
        else:
            yield version


def record_holders(registry: Registry, history: History, forgotten: Forgotten) -> list[Version]:
    """The earlier champions that may be the best since the last override.

    Each promotion names the best that it knew, so there is seldom more than one. Where it does
    not, or that one has fallen, they are all in question.
    """
    fit = {version.number: version for version in standing(registry, history, forgotten, [])}
    champion, numbers = history.champion, []
    is_sound = champion and not registry.bar(registry.get(champion), forgotten)
    for event in reversed(history.completed()):
        decision = event.decision or {}
        if event.action == "held":
            continue
        if decision.get("override") and not history.withdrawal(event.model_id):
            numbers.append(event.after)
            break
        if (best := decision.get("best")) in fit or (best == champion and is_sound):
            numbers.append(best)
            break
        numbers += [event.after, event.before]
    return [fit[number] for number in dict.fromkeys(numbers) if number and number in fit]
