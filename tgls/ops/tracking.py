"""Mirrors a run of the pipeline into MLflow, from the files that its stages wrote."""

import logging
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import yaml
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from tgls.errors import UserError
from tgls.ops import git
from tgls.ops.graph import Stage
from tgls.ops.results import flatten, read_curve, read_metrics
from tgls.ops.workspace import INPUTS

EXPERIMENT = "tgls"


@dataclass(frozen=True)
class Run:
    """One MLflow run of the workspace at `root`."""

    client: MlflowClient
    run_id: str
    root: Path

    def log_params(self) -> None:
        settings = yaml.safe_load((self.root / "params.yaml").read_text(encoding="utf-8"))
        params = [Param(_key(name), str(value)) for name, value in flatten(settings, ".")]
        self.client.log_batch(self.run_id, params=params)

    def log_stage(self, stage: Stage) -> None:
        """Logs the stage's files, whether it has just written them or was skipped."""
        prefix = stage.name.replace("@", "/")
        for path in stage.outs:
            if path.parent == self.root / "metrics" and path.suffix == ".json":
                self._log_metrics(prefix, path)
            elif path.parent == self.root / "plots" and path.suffix == ".csv":
                self._log_curve(prefix, path)

    def log_commit(self) -> None:
        """Names the commit, and the inputs that differ from it."""
        tags = {
            "mlflow.source.git.commit": git.head(self.root),
            "uncommitted": ", ".join(git.changed(self.root, INPUTS)),
        }
        self.log_tags({name: value for name, value in tags.items() if value})

    def log_tags(self, tags: Mapping[str, str]) -> None:
        entries = [RunTag(_key(name), value) for name, value in tags.items()]
        self.client.log_batch(self.run_id, tags=entries)

    def _log_metrics(self, prefix: str, path: Path) -> None:
        values = {_key(f"{prefix}/{name}"): value for name, value in read_metrics(path).items()}
        metrics = [
            Metric(name, float(value), _now(), 0)
            for name, value in values.items()
            if isinstance(value, int | float)
        ]
        self.client.log_batch(self.run_id, metrics=metrics)
        self.log_tags({name: value for name, value in values.items() if isinstance(value, str)})

    def _log_curve(self, prefix: str, path: Path) -> None:
        name, now = _key(f"{prefix}/curve/loss"), _now()
        points = [Metric(name, loss, now, step) for step, loss in read_curve(path)]
        self.client.log_batch(self.run_id, metrics=points)


def tracking_uri(root: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{quote(str(root / 'mlflow.db'))}"


def open_experiment(root: Path) -> tuple[MlflowClient, str]:
    """A client and the experiment's id. The first call makes the store, which takes seconds."""
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)
    uri = tracking_uri(root)
    # A server chooses where its artifacts go. A bare database would use our working folder.
    location = (root / "mlruns").as_uri() if uri.startswith("sqlite:") else None
    try:
        client = MlflowClient(uri)
        if experiment := client.get_experiment_by_name(EXPERIMENT):
            return client, experiment.experiment_id
        return client, client.create_experiment(EXPERIMENT, artifact_location=location)
    except MlflowException as error:
        raise UserError(
            f"MLflow cannot open its store: {error.message}\n"
            "Mend MLFLOW_TRACKING_URI, or unset it to use mlflow.db in the workspace."
        ) from None


@contextmanager
def tracked_run(root: Path) -> Iterator[Run]:
    """A run that ends as FINISHED, FAILED or, when interrupted, KILLED."""
    client, experiment = open_experiment(root)
    run = Run(client, client.create_run(experiment).info.run_id, root)
    status = "KILLED"
    try:
        run.log_params()
        yield run
        status = "FINISHED"
    except Exception as error:
        status = "FAILED"
        run.log_tags({"error": str(error).partition("\n")[0]})
        raise
    finally:
        client.set_terminated(run.run_id, status)
        run.log_commit()


def _key(name: str) -> str:
    """MLflow allows few characters in a name."""
    return re.sub(r"[^\w\-. /]", "_", name)


def _now() -> int:
    return int(time.time() * 1000)
