"""Takes the barred versions out of service, on every machine that asks the registry."""

from dataclasses import dataclass

from tgls.ops.registry.history import Event, read_history, record
from tgls.ops.registry.rollback import predecessor
from tgls.ops.registry.versions import BARRED, Registry
from tgls.store.forgotten import Forgotten


@dataclass(frozen=True)
class Recall:
    addresses: list[str]  # of the barred versions, and of their copies in other registered models
    withdrawn: int | None  # the champion, if it was one of them
    champion: int | None  # afterwards


def recall_barred(registry: Registry, forgotten: Forgotten) -> Recall:
    """A barred champion gives way to the latest fit one before it, or else to none."""
    history, withdrawn = read_history(registry), None
    barred = [version for version in registry.versions() if BARRED in version.tags]
    if (champion := history.champion) and champion in {version.number for version in barred}:
        earlier = predecessor(registry, history, forgotten, [])
        withdrawn, champion = champion, earlier.number if earlier else None
        # It names no model: the same weights, made without the texts, may still be promoted.
        event = Event(
            action="withdrawn", subject=withdrawn, model_id="", before=withdrawn, after=champion
        )
        record(registry, history, event)
    places = [(version.name, version.number) for version in barred]
    places += [place for version in barred for place in registry.copies_of(version)]
    addresses = [Registry(registry.client, name).recall(number) for name, number in places]
    return Recall(addresses, withdrawn, champion)
