"""What a person reads about a model and its versions in MLflow's registry, as Markdown."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.evaluation.gate import LABELS, show
from tgls.ops.registry.connection import DOES_NOT_EXIST, tolerating
from tgls.ops.registry.history import Event
from tgls.ops.registry.origin import Origin
from tgls.ops.registry.tracking import as_metrics
from tgls.ops.registry.versions import Registry
from tgls.ops.running.summary import plain, table
from tgls.ops.workspace.root import EVALUATION
from tgls.reporting.figures import main_figures
from tgls.settings import TASKS, built_in
from tgls.store.manifest import Manifest

if TYPE_CHECKING:
    from tgls.ops.registry.promotion import Decision

VERDICT = "tgls.verdict"
LONGEST = 5000  # MLflow's limit


def describe_model(name: str, manifest: Manifest) -> str:
    return (
        f"A TGLS model. {TASKS[built_in(manifest.task)]}.\n\n"
        f"Serve it with `tgls serve models:/{name}@champion`. Move that alias with `tgls promote` "
        "and `tgls rollback`, which check the model and record why. The tags hold that history."
    )


def describe_version(root: Path, manifest: Manifest, origin: Origin) -> str:
    """Its first line stands alone in MLflow's list of versions."""
    parts = [
        f"{plain(manifest.task.capitalize())} in {manifest.wording} wording, learned from "
        f"{origin.sentences:,} sentences at commit {(origin.commit or 'none')[:8]}.",
        table(("Validation figure", "Value"), main_figures(root / EVALUATION).items()),
    ]
    return "\n\n".join(filter(None, parts))


def describe_verdict(registry: Registry, event: Event, decision: "Decision") -> None:
    """Shows the gate's verdict as the version's description, tag and metrics."""
    notes = [decision.waits, decision.override and f"Override: {decision.override}"]
    reasons = [*filter(None, notes), *decision.reasons]
    announce(registry, event, decision.verdict, reasons, _figure_table(decision))
    version = registry.get(event.subject)
    values = decision.figures | {"difference": decision.difference}
    metrics = as_metrics(values, "gate/", version.logged_model)
    with tolerating(DOES_NOT_EXIST):  # Its run may be deleted.
        registry.client.log_batch(str(version.run_id), metrics, synchronous=True)


def verdict_page(decision: "Decision", model: str) -> str:
    """For a pull request's comment or a job's summary."""
    parts = [
        f"## {plain(model)} {'passes' if decision.promoted else 'is held by'} the gate",
        "\n".join(f"- {plain(reason)}" for reason in decision.reasons),
        _figure_table(decision),
    ]
    return "\n\n".join(filter(None, parts))


def _figure_table(decision: "Decision") -> str:
    rows = []
    for name, figure in decision.figures.items():
        interval = " to ".join(show(name, end) for end in decision.intervals.get(name, ()))
        own, other, limit = (show(name, figure[s]) for s in ("challenger", "champion", "floor"))
        rows.append((LABELS[name], own, interval or "-", other, limit))
    return table(("On the gate's set", "This model", "95% interval", "Champion", "Limit"), rows)


def announce(
    registry: Registry, event: Event, verdict: str, reasons: Sequence[str], figures: str = ""
) -> None:
    """Puts it above the version's description, which keeps whatever a person has added."""
    version = registry.get(event.subject)
    news = plain(" ".join([f"{verdict.capitalize()} on {event.when[:10]}.", *reasons]))
    text = "\n\n".join(filter(None, [news, figures, version.description]))[:LONGEST]
    registry.client.update_model_version(registry.name, str(version.number), text)
    registry.tag(version, VERDICT, verdict)
