"""What a person reads about a model and its versions in MLflow's registry, as Markdown."""

from collections.abc import Sequence
from pathlib import Path

from tgls.config import TASKS, built_in
from tgls.ops.registry.history import Event
from tgls.ops.registry.origin import Origin
from tgls.ops.registry.versions import Registry
from tgls.ops.running.figures import main_figures
from tgls.ops.running.summary import plain, table
from tgls.ops.workspace.root import EVALUATION
from tgls.store.manifest import Manifest

LONGEST = 5000  # MLflow's limit


def describe_model(name: str, manifest: Manifest) -> str:
    return (
        f"A TGLS model. {TASKS[built_in(manifest.task)].summary}.\n\n"
        f"Serve it with `tgls serve models:/{name}@champion`. Move that alias with `tgls promote` "
        "and `tgls rollback`, which check the model and record why. The tags hold that history."
    )


def describe_version(root: Path, manifest: Manifest, origin: Origin) -> str:
    """Its first line stands alone in MLflow's list of versions."""
    figures = main_figures(root / EVALUATION) if (root / EVALUATION).exists() else {}
    parts = [
        f"{plain(manifest.task.capitalize())} in {manifest.wording} wording, learned from "
        f"{origin.sentences:,} sentences at commit {(origin.commit or 'none')[:8]}.",
        table(("Validation figure", "Value"), figures.items()),
    ]
    return "\n\n".join(filter(None, parts))


def describe_event(registry: Registry, event: Event, reasons: Sequence[str] = ()) -> None:
    """Puts it above the version's description, which keeps whatever a person has added."""
    news = plain(" ".join([f"{event.action.capitalize()} on {event.when[:10]}.", *reasons]))
    text = f"{news}\n\n{registry.get(event.subject).description}"[:LONGEST]
    registry.client.update_model_version(registry.name, str(event.subject), text)
