"""Where a workspace stands: its champion and challenger, its last run, and what to do next."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mlflow import MlflowClient

from tgls.config import Params
from tgls.ops.registry.connection import has_store
from tgls.ops.registry.history import History, read_history
from tgls.ops.registry.tracking import STEP_TAG, last_retraining
from tgls.ops.registry.versions import CHALLENGER, CHAMPION, Registry, open_registry
from tgls.ops.workspace.graph import stale_stages
from tgls.ops.workspace.root import OLDEST_TO_TRAIN, is_locked, pipeline_version
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN, MODEL

_ENDINGS = {"RUNNING": "unfinished", "FAILED": "failed", "KILLED": "killed"}
_AFTER = {
    "unfinished": "A work pool may still be at work on it. If none is, `tgls run` resumes it.",
    "failed": "Mend the cause, and `tgls run` resumes the last run.",
    "killed": "`tgls run` resumes the last run.",
    "data held": "Mend the new data and `tgls run`, or take it as it is with `--accept-data`.",
}


@dataclass(frozen=True)
class Standing:
    version: int
    state: str  # champion, waiting, held, withdrawn, barred, replaced or not gated
    figures: dict[str, float | None]  # on the gate's set, when it last faced the gate
    reasons: list[str]


@dataclass(frozen=True)
class LastRun:
    run_id: str
    started: str
    outcome: str  # as in a run's summary, or unfinished, failed or killed
    stage: str | None  # where it stopped, if that was in a stage or at intake
    cause: str | None  # of a failure, or of holding the data


@dataclass(frozen=True)
class Status:
    champion: Standing | None
    challenger: Standing | None  # None if it is the champion too
    last_run: LastRun | None
    is_running: bool
    stale: list[str]
    next_step: str


def read_status(root: Path, params: Params) -> Status:
    champion = challenger = last_run = None
    if has_store(root):
        forgotten = read_forgotten(root / FORGOTTEN)
        with open_registry(root, params.gate.model_name) as registry:
            aliases, history = registry.aliases(), read_history(registry)
            if number := aliases.get(CHAMPION):
                champion = _standing(registry, history, forgotten, number)
            if (number := aliases.get(CHALLENGER)) and number != history.champion:
                challenger = _standing(registry, history, forgotten, number)
            last_run = _last_run(registry.client, root, registry.name)
    is_running = is_locked(root)
    stale: list[str] = []
    if is_running:  # It is changing the files.
        step = "Wait for the run that is working."
    elif pipeline_version(root) < OLDEST_TO_TRAIN:
        step = "`tgls upgrade` gives the workspace this release's pipeline, which training needs."
    else:
        stale = stale_stages(root)
        step = _next_step(champion, challenger, last_run, stale, params)
    return Status(champion, challenger, last_run, is_running, stale, step)


def _standing(registry: Registry, history: History, forgotten: Forgotten, number: int) -> Standing:
    version = registry.get(number)
    decisions = [e.decision for e in history.events if e.subject == number and e.decision]
    decision: dict[str, Any] = decisions[-1] if decisions else {}
    reasons = [*filter(None, [decision.get("waits")]), *decision.get("reasons", ())]
    if bar := registry.bar(version, forgotten):
        state, reasons = "barred", [f"It {bar}."]
    elif number == history.champion:
        state = "champion"
    elif event := history.withdrawal(version.model_id):
        state, reasons = "withdrawn", [f"It was withdrawn by {event.who} at {event.when}."]
    elif decision.get("promoted") or number in history.past_champions():
        state = "replaced"
    else:
        state = "waiting" if decision.get("waits") else "held" if decision else "not gated"
    figures = {name: own["challenger"] for name, own in decision.get("figures", {}).items()}
    return Standing(number, state, figures, reasons)


def _last_run(client: MlflowClient, root: Path, name: str) -> LastRun | None:
    if (run := last_retraining(client, root, name)) is None:
        return None
    unfinished = (
        f"tags.mlflow.parentRunId = '{run.info.run_id}' and attributes.status != 'FINISHED'"
    )
    stages = client.search_runs([run.info.experiment_id], unfinished, max_results=1)
    return LastRun(
        run.info.run_id,
        f"{datetime.fromtimestamp(run.info.start_time / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}",
        _ENDINGS.get(run.info.status) or run.data.tags.get("outcome", "finished"),
        stages[0].info.run_name if stages else run.data.tags.get(STEP_TAG),
        run.data.tags.get("cause"),
    )


def _next_step(
    champion: Standing | None,
    challenger: Standing | None,
    last_run: LastRun | None,
    stale: list[str],
    params: Params,
) -> str:
    if challenger and challenger.state == "waiting":
        return f"`tgls promote {challenger.version}` makes the challenger the champion."
    if champion and champion.state == "barred":
        return "Replace the barred champion with `tgls run` or `tgls rollback`."
    if last_run and last_run.outcome in _AFTER:
        return _AFTER[last_run.outcome]
    if stale:
        return "`tgls run` recomputes the stale stages. `tgls preview` says how long that takes."
    if challenger and challenger.state == "held":
        return "Mend what the gate objects to, then `tgls run`."
    if params.data.gate and (not champion or (challenger and challenger.state == "not gated")):
        return "`tgls run` puts the model through the gate."
    model = f"models:/{params.gate.model_name}@{CHAMPION}" if champion else MODEL
    return f"Nothing needs doing. `tgls serve {model}` serves the model."
