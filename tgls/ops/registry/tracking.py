"""Mirrors a run of the pipeline into MLflow, from the files that its stages wrote."""

import json
import re
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.entities import Run as StoredRun

from tgls.config import DataParams, load_params
from tgls.errors import UserError
from tgls.ops.registry.connection import (
    afterthought,
    has_store,
    open_experiment,
    open_store,
    our_experiments,
    reaching_mlflow,
)
from tgls.ops.running.causes import public_cause
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import DvcStage, data_hashes
from tgls.ops.workspace.root import INPUTS, LOCAL
from tgls.reporting.measurements import read_curve, read_metrics
from tgls.reporting.quotes import without_quotes
from tgls.runtime.files import write_text
from tgls.stages.algorithm import STAGES
from tgls.store.layout import SUMMARY

# Tells this workspace's runs from those of others in the same store, whatever the host's name.
WORKSPACE_ID = LOCAL / "workspace-id"
WORKSPACE_TAG, STEP_TAG = "tgls.workspace", "step"
RUN_NAME = "retrain"
_LONGEST_VALUE = 6000  # MLflow's limit for a parameter
_CURVES = ("loss", "validation")
_CONTEXTS = {
    **dict.fromkeys(("corpus", "snapshot", "formal", "rules", "pairs", "feedback"), "training"),
    "references": "validation",
    "gate": "evaluation",
}


@dataclass(frozen=True)
class Run:
    """One MLflow run of the workspace at `root`: a whole retraining, or one stage of it.

    The end of its `with` block ends it.
    """

    client: MlflowClient
    experiment: str
    run_id: str
    root: Path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(error)

    def end(self, error: BaseException | None) -> None:
        """Ends the run as FINISHED, FAILED or, when interrupted, KILLED."""
        if error is None:
            with afterthought("the run's end"):
                self.client.set_terminated(self.run_id)
            return
        is_failure = isinstance(error, Exception)
        with suppress(UserError), reaching_mlflow():  # An outage must not hide the cause.
            self.client.set_terminated(self.run_id, "FAILED" if is_failure else "KILLED")
            self.log_tags({"error": type(error).__name__})  # Its message may quote the data.
            if isinstance(error, Exception):
                self.log_tags({"cause": public_cause(error)})

    @contextmanager
    def child(self, stage: DvcStage) -> Iterator["Run"]:
        """Opens a run for a stage, and logs its metrics and curves at the end, even if skipped."""
        tags = {"mlflow.parentRunId": self.run_id}
        with _start(self.client, self.experiment, self.root, stage.name, tags) as child:
            own = STAGES.get(stage.name.partition("@")[0])
            child.log_params([*stage.params, *(own.settings if own else ())])
            yield child
            for path in filter(Path.is_file, set(stage.outs) - {self.root / SUMMARY}):
                if path.parent == self.root / "metrics" and path.suffix == ".json":
                    child._log_metrics("", path)
                    self._log_metrics(f"{stage.name.replace('@', '/')}/", path)
                elif path.parent == self.root / "plots" and path.suffix == ".csv":
                    child._log_curve(path)

    def log_params(self, sections: Sequence[str] | None = None) -> None:
        """Logs every setting, or those at and under the dotted keys in `sections`.

        A key that params.yaml leaves out is logged with its default.
        """
        settings = load_params(self.root / "params.yaml").model_dump(mode="json")
        params = [
            Param(_key(name), str(value)[:_LONGEST_VALUE])
            for name, value in _flatten(settings, ".")
            if sections is None or any(f"{name}.".startswith(f"{key}.") for key in sections)
        ]
        self._log(params=params)

    def log_commit(self) -> None:
        """Tags the run with the commit, and with the inputs that differ from it."""
        tags = {
            "mlflow.source.git.commit": git.head(self.root),
            "uncommitted": ", ".join(git.changed(self.root, INPUTS)),
        }
        self.log_tags({name: value for name, value in tags.items() if value})

    def log_data(self, data: DataParams) -> None:
        """Logs each data file as an input of the run: its name and DVC's hash, but no text."""
        hashes, inputs = data_hashes(self.root), []
        for role, context in _CONTEXTS.items():
            if (file := getattr(data, role)) in hashes:
                source = json.dumps({"uri": file})
                dataset = Dataset(role, hashes[file].removesuffix(".dir"), "local", source)
                inputs.append(DatasetInput(dataset, [InputTag("mlflow.data.context", context)]))
        with reaching_mlflow():
            self.client.log_inputs(self.run_id, inputs)

    def log_tags(self, tags: Mapping[str, str]) -> None:
        self._log(tags=[RunTag(_key(name), text[:_LONGEST_VALUE]) for name, text in tags.items()])

    def log_report(self, path: Path) -> None:
        """Logs the report without the sentences that it quotes."""
        with reaching_mlflow():
            page = without_quotes(path.read_text(encoding="utf-8"))
            self.client.log_text(self.run_id, page, path.name)

    def _log_metrics(self, prefix: str, path: Path) -> None:
        self._log(metrics=as_metrics(metrics := read_metrics(path), prefix))
        values = _flatten(metrics, "/")
        self.log_tags({prefix + name: value for name, value in values if isinstance(value, str)})

    def _log_curve(self, path: Path) -> None:
        now = _now()
        points = ((name, *point) for name in _CURVES for point in read_curve(path, name))
        self._log(metrics=[Metric(f"curve/{name}", y, now, step) for name, step, y in points])

    def _log(self, **entries: Any) -> None:
        with reaching_mlflow():
            self.client.log_batch(self.run_id, **entries, synchronous=True)


def as_metrics(values: Mapping[str, Any], prefix: str, model_id: str | None = None) -> list[Metric]:
    """The numbers among them, however deeply nested, with their names joined by slashes."""
    return [
        Metric(_key(prefix + name), float(value), _now(), 0, model_id=model_id)
        for name, value in _flatten(values, "/")
        if isinstance(value, int | float)
    ]


def tracked_run(root: Path, name: str = RUN_NAME) -> Run:
    """Opens the MLflow run of a whole command. The caller holds the workspace's lock."""
    client, experiment = open_experiment(root)
    if not (root / WORKSPACE_ID).exists():
        write_text(root / WORKSPACE_ID, uuid.uuid4().hex)
    run = _start(client, experiment, root, f"{name} {root.name}", {})
    run.log_params()
    return run


def record_failed_intake(root: Path, error: Exception) -> None:
    """Leaves a failed run, since intake comes before the retraining's own run is opened."""
    with suppress(UserError):  # An MLflow that is down must not hide the error.
        run = tracked_run(root)
        run.log_tags({STEP_TAG: "intake"})
        run.end(error)


def record_idle_run(root: Path, name: str) -> None:
    """Records a run with nothing to do, but only after one that stopped at intake.

    `tgls status` would otherwise go on showing that one.
    """
    with afterthought("the run"):
        last = last_retraining(open_store(root), root, name) if has_store(root) else None
        tags = last.data.tags if last else {}
        if tags.get(STEP_TAG) == "intake" or tags.get("outcome") == "data held":
            with tracked_run(root) as run:
                run.log_tags({"outcome": "unchanged"})


def last_retraining(client: MlflowClient, root: Path, name: str) -> StoredRun | None:
    """The latest of this workspace, or of its clones on a work pool."""
    if not (experiments := our_experiments(client)):
        return None
    ids = [_clone_id(name), *([_workspace_id(root)] if (root / WORKSPACE_ID).exists() else [])]
    retraining = f"attributes.run_name LIKE '{RUN_NAME} %'"
    searches = (f"tags.`{WORKSPACE_TAG}` = '{one}' and {retraining}" for one in ids)
    runs = [run for one in searches for run in client.search_runs(experiments, one, max_results=1)]
    return max(runs, key=lambda run: run.info.start_time, default=None)


def identify_clone(root: Path, name: str) -> None:
    """Makes each clone of a workspace answer for the runs that earlier ones left."""
    write_text(root / WORKSPACE_ID, _clone_id(name))


def end_abandoned_runs(root: Path) -> None:
    """Ends the runs that a kill or an outage left RUNNING. Hold the workspace's lock first."""
    if not (root / WORKSPACE_ID).exists():
        return
    client = open_store(root)
    ours = f"tags.`{WORKSPACE_TAG}` = '{_workspace_id(root)}' and attributes.status = 'RUNNING'"
    with reaching_mlflow():
        for run in client.search_runs(our_experiments(client), ours):
            client.set_terminated(run.info.run_id, "KILLED")


def _start(
    client: MlflowClient, experiment: str, root: Path, name: str, tags: Mapping[str, str]
) -> Run:
    tags = {**tags, WORKSPACE_TAG: _workspace_id(root)}
    with reaching_mlflow():
        run_id = client.create_run(experiment, run_name=name, tags=tags).info.run_id
    return Run(client, experiment, run_id, root)


def _clone_id(name: str) -> str:
    return f"clone of {name}"


def _workspace_id(root: Path) -> str:
    return (root / WORKSPACE_ID).read_text(encoding="utf-8")


def _key(name: str) -> str:
    """Replaces the characters that MLflow does not allow in a name."""
    return re.sub(r"[^\w\-. /]", "_", name)


def _now() -> int:
    return int(time.time() * 1000)


def _flatten(value: Any, separator: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested dictionaries, each under its joined keys."""
    if isinstance(value, dict) and (value or not prefix):
        for key, child in value.items():
            yield from _flatten(child, separator, f"{prefix}{separator}{key}" if prefix else key)
    else:
        yield prefix, value
