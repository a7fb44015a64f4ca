"""The earlier champions that could serve again, and the best of them."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.errors import Unavailable, UserError
from tgls.ops.registry.history import History
from tgls.ops.registry.versions import Registry, Version
from tgls.store.forgotten import Forgotten
from tgls.store.manifest import MANIFEST_FILE


def standing(
    registry: Registry, history: History, forgotten: Forgotten, passed_over: list[str]
) -> Iterator[Version]:
    """Latest first. Why the others could not serve is added to `passed_over`."""
    versions = {version.number: version for version in registry.versions()}
    for number in history.past_champions():
        if (version := versions.get(number)) is None:
            passed_over.append(f"version {number} is deleted")
        elif history.withdrawal(version.model_id):
            passed_over.append(f"version {number} is withdrawn")
        elif not _has_files(registry, version):
            passed_over.append(f"version {number} has lost its files")
        elif registry.is_barred(version, forgotten):
            passed_over.append(f"version {number} learned from forgotten sentences")
        else:
            yield version


def record_holders(registry: Registry, history: History, forgotten: Forgotten) -> list[Version]:
    """The earlier champions that may be the best since the last override.

    Each promotion names the best that it knew, so there is seldom more than one. Where it does
    not, or that one has fallen, they are all in question.
    """
    fit = {version.number: version for version in standing(registry, history, forgotten, [])}
    numbers: list[int | None] = []
    for event in reversed(history.completed()):
        decision = event.decision or {}
        if event.action == "held":
            continue
        best = event.after if decision.get("override") else decision.get("best")
        if best and (best in fit or best == history.champion):
            numbers.append(best)
            break
        numbers += [event.after, event.before]
    return [fit[number] for number in dict.fromkeys(numbers) if number and number in fit]


def _has_files(registry: Registry, version: Version) -> bool:
    try:
        with TemporaryDirectory() as folder:
            registry.download(f"{version.source}/artifacts/model/{MANIFEST_FILE}", Path(folder))
    except Unavailable:
        raise
    except UserError:
        return False
    return True
