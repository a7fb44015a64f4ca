"""Withdraws the champion, and brings back the one before it. It loads no model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.errors import Unavailable, UserError
from tgls.ops.registry.connection import afterthought
from tgls.ops.registry.history import Event, History, read_history, record
from tgls.ops.registry.versions import CHAMPION, WITHDRAWN, Registry, Version, open_registry
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN
from tgls.store.manifest import MANIFEST_FILE


def roll_back(root: Path, name: str) -> tuple[Event, list[str]]:
    """Withdraws the champion. Returns the event, and why any earlier ones were passed over."""
    with open_registry(root, name) as registry:
        history = read_history(registry)
        champion = registry.get(history.champion or CHAMPION)
        earlier, passed_over = _predecessor(registry, history, read_forgotten(root / FORGOTTEN))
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
    return event, passed_over


def _predecessor(
    registry: Registry, history: History, forgotten: Forgotten
) -> tuple[Version, list[str]]:
    versions, passed_over = {version.number: version for version in registry.versions()}, []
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
            return version, passed_over
    why = f" ({'; '.join(passed_over)})" if passed_over else ""
    raise UserError(
        f"There is no earlier champion to go back to{why}, so version {history.champion} stays.\n"
        "Train a new model, or choose a version with `tgls promote VERSION --override REASON`."
    )


def _has_files(registry: Registry, version: Version) -> bool:
    try:
        with TemporaryDirectory() as folder:
            registry.download(f"{version.source}/artifacts/model/{MANIFEST_FILE}", Path(folder))
    except Unavailable:
        raise
    except UserError:
        return False
    return True
