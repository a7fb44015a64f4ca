"""Who was champion and why: one tag on the registered model for each event.

An event is written before the alias moves, so a kill can leave a move that never happened. Each
event notes the champion that it found, which tells such moves apart, and a tag marks the one that
is under way. If the alias is not where the last event left it, a person has moved it in MLflow.
"""

import getpass
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from tgls.errors import Held, Unavailable
from tgls.ops.registry.connection import afterthought
from tgls.ops.registry.lease import leased
from tgls.ops.registry.versions import (
    BARRED,
    CHAMPION,
    DELETING,
    WITHDRAWN,
    Registry,
    read_tag,
    write_tag,
)
from tgls.settings import Section

PREFIX, FORMAT = "tgls.history.", "tgls-event"
UNDER_WAY = "tgls.moving"
BY_HAND = "a person in MLflow"


def _user() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Event(Section):
    action: Literal["promoted", "held", "withdrawn"]
    subject: int  # the version that was promoted, held or withdrawn
    model_id: str  # the subject's
    before: int | None  # the champion
    after: int | None
    who: str = Field(default_factory=_user)
    when: str = Field(default_factory=now)
    gate: str | None = None  # a hash of the gate's set and settings
    decision: dict[str, Any] | None = None


@dataclass(frozen=True)
class History:
    events: tuple[Event, ...]  # oldest first
    champion: int | None
    stored: int  # the number of the last tag
    by_hand: Event | None = None  # the last event, if it is a person's move that has no tag yet

    def completed(self) -> list[Event]:
        """The events, without the promotions and rollbacks that were interrupted."""
        found_next = [*(event.before for event in self.events[1:]), self.champion]
        return [
            event
            for event, found in zip(self.events, found_next, strict=False)
            if event.action == "held" or found != event.before
        ]

    def moves(self) -> list[tuple[int | None, int | None]]:
        return [(event.before, event.after) for event in self.events if event.action != "held"]

    def past_champions(self) -> list[int]:
        """The earlier champions, latest first, with any that were named by hand in MLflow."""
        reigns = [number for event in self.completed() for number in (event.before, event.after)]
        return [n for n in dict.fromkeys(reversed(reigns)) if n and n != self.champion]

    def withdrawal(self, model_id: str) -> Event | None:
        """The event that withdrew this model, if it still stands. Republishing does not undo it."""
        moves = [e for e in self.completed() if e.model_id == model_id and e.action != "held"]
        return moves[-1] if moves and moves[-1].action == "withdrawn" else None


def read_history(registry: Registry) -> History:
    model = registry.model()
    tags, aliases = (model.tags, model.aliases) if model else ({}, {})
    keys = sorted(key for key in tags if key.startswith(PREFIX) and key[len(PREFIX) :].isdecimal())
    events = [read_tag(FORMAT, key, tags[key], Event) for key in keys]
    champion = int(aliases[CHAMPION]) if CHAMPION in aliases else None
    expected = events[-1].after if events else None
    if events and tags.get(UNDER_WAY) == keys[-1] and champion != expected:
        expected = events[-1].before
    by_hand = _moved_by_hand(registry, events, expected, champion) if champion != expected else None
    stored = int(keys[-1].removeprefix(PREFIX)) if keys else 0
    return History((*events, *filter(None, [by_hand])), champion, stored, by_hand)


def record_move_by_hand(registry: Registry) -> None:
    with leased(registry.client, registry.name):
        if (history := read_history(registry)).by_hand:
            _write(registry, history.stored + 1, history.by_hand)


def record(registry: Registry, seen: History, event: Event) -> None:
    """Writes the event and then moves the champion, unless another has moved it since `seen`."""
    with leased(registry.client, registry.name) as confirm:
        history = read_history(registry)
        if (history.champion, history.moves()) != (seen.champion, seen.moves()):
            raise Unavailable(
                f"Another promotion or rollback of {registry.name} came first, and the champion is "
                f"now version {history.champion}. This one changed nothing.\n"
                "Run it again if you still want it."
            )
        moves_to = registry.get(event.after) if event.after and event.action != "held" else None
        if moves_to and BARRED in moves_to.tags:
            raise Held(f"Version {moves_to.number} has just been barred by `tgls forget`.")
        if moves_to and DELETING in moves_to.tags:
            raise Held(f"Version {moves_to.number} is being deleted by `tgls prune`.")
        confirm()
        number = history.stored + 1
        if history.by_hand:
            _write(registry, number, history.by_hand)
            number += 1
        if event.action == "held":
            _write(registry, number, event)
            return
        registry.client.set_registered_model_tag(registry.name, UNDER_WAY, _key(number))
        _write(registry, number, event)
        confirm()
        if moves_to:
            registry.point(CHAMPION, moves_to.number)
        else:
            registry.client.delete_registered_model_alias(registry.name, CHAMPION)
        with afterthought("the end of the move"):
            registry.client.delete_registered_model_tag(registry.name, UNDER_WAY)
            if moves_to and WITHDRAWN in moves_to.tags:
                registry.client.delete_model_version_tag(
                    registry.name, str(moves_to.number), WITHDRAWN
                )


def _moved_by_hand(
    registry: Registry, events: Sequence[Event], before: int | None, after: int | None
) -> Event | None:
    """A move back to an earlier champion is a rollback, and so is taking the alias away."""
    ids = {version.number: version.model_id for version in registry.versions()}
    earlier = {n for e in events for n in (e.before, e.after) if n and before and n < before}
    move: dict[str, Any] = {"before": before, "after": after, "who": BY_HAND}
    if before in ids and (after is None or after in earlier):
        return Event(action="withdrawn", subject=before, model_id=ids[before], **move)
    if after is None:  # The alias went with its version.
        return None
    return Event(action="promoted", subject=after, model_id=ids.get(after, ""), **move)


def _write(registry: Registry, number: int, event: Event) -> None:
    registry.client.set_registered_model_tag(registry.name, _key(number), write_tag(FORMAT, event))


def _key(number: int) -> str:
    return f"{PREFIX}{number:06}"
