"""Withdraws the champion, and brings back the one before it, once its files prove intact."""

from pathlib import Path

from tgls.errors import UserError
from tgls.ops.registry.champions import standing
from tgls.ops.registry.connection import afterthought
from tgls.ops.registry.describing import announce
from tgls.ops.registry.fetch import is_stored_whole
from tgls.ops.registry.history import Event, History, read_history, record
from tgls.ops.registry.versions import CHAMPION, WITHDRAWN, Registry, Version, open_registry
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN


def roll_back(root: Path, name: str) -> tuple[Event, list[str]]:
    """Withdraws the champion. Returns the event, and why any earlier ones were passed over."""
    with open_registry(root, name) as registry:
        history = read_history(registry)
        champion = registry.get(history.champion or CHAMPION)
        forgotten, passed_over = read_forgotten(root / FORGOTTEN), list[str]()
        if (earlier := predecessor(registry, history, forgotten, passed_over)) is None:
            why = f" ({'; '.join(passed_over)})" if passed_over else ""
            raise UserError(
                f"There is no earlier champion to go back to{why}, so version {champion.number} "
                "stays.\nIf files are only away, bring them back. Or train a new model, or choose "
                "a version with `tgls promote VERSION --override REASON`."
            )
        event = Event(
            action="withdrawn",
            subject=champion.number,
            model_id=champion.model_id,
            before=champion.number,
            after=earlier.number,
        )
        record(registry, history, event)
    with afterthought("the tag"):  # For people who browse MLflow. The gate goes by the history.
        registry.tag(champion, WITHDRAWN, f"{event.when} by {event.who}")
        announce(registry, event, event.action, [f"Version {earlier.number} took its place."])
    return event, passed_over


def predecessor(
    registry: Registry, history: History, forgotten: Forgotten, passed_over: list[str]
) -> Version | None:
    """The latest earlier champion that can serve. Why later ones cannot goes to `passed_over`."""
    for version in standing(registry, history, forgotten, passed_over):
        if is_stored_whole(registry, version):
            return version
        passed_over.append(f"the files of version {version.number} are damaged")
    return None
