"""Puts a model's files into MLflow, as a logged model with its metrics."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput

from tgls.config import Params
from tgls.errors import UserError
from tgls.ops.registry.connection import reaching_mlflow
from tgls.ops.registry.tracking import metrics_in
from tgls.ops.registry.versions import LEARNED, LEARNED_FILE, PARAMS_FILE, PUBLISHED, local_path
from tgls.ops.workspace.links import link_twins
from tgls.ops.workspace.root import EVALUATION
from tgls.runtime.files import write_records
from tgls.store.layout import MODEL
from tgls.store.manifest import model_id

KEYS_A_LINE = 1000


def upload(
    client: MlflowClient, run_id: str, root: Path, params: Params, learned: Sequence[str]
) -> LoggedModel:
    """Logs the model as a pyfunc. Its settings and its sentences' keys go to the run."""
    from tgls.ops.registry.bundle import write_pyfunc  # brings in pandas

    starts = range(0, len(learned), KEYS_A_LINE)
    lines = ({"keys": learned[start : start + KEYS_A_LINE]} for start in starts)
    try:
        with tempfile.TemporaryDirectory(prefix="tgls-publish-") as scratch:
            pyfunc, side = Path(scratch, "pyfunc"), Path(scratch, "side")
            write_pyfunc(root / MODEL, pyfunc)
            write_records(side / LEARNED_FILE, LEARNED, lines)
            shutil.copyfile(root / PARAMS_FILE, side / PARAMS_FILE)
            with reaching_mlflow():  # The network's errors are OSErrors too.
                client.log_artifacts(run_id, str(side), f"{PUBLISHED}/{model_id(root / MODEL)}")
                model = _start_model(client, run_id, root, params)
                client.log_model_artifacts(model.model_id, str(pyfunc))
    except OSError as error:
        raise UserError(
            f"Cannot copy the model into MLflow's store: {error}.\n"
            f"Make room there and in {tempfile.gettempdir()}, then run the command again."
        ) from None
    if stored := local_path(model.artifact_location):
        link_twins(stored / "artifacts/model", [root / MODEL])
    return client.finalize_logged_model(model.model_id, "READY")


def _start_model(client: MlflowClient, run_id: str, root: Path, params: Params) -> LoggedModel:
    model = client.create_logged_model(
        client.get_run(run_id).info.experiment_id,
        params.gate.model_name.replace(".", "-"),  # MLflow allows no dot here.
        run_id,
        params={"task": params.task, "wording": params.wording, "base": params.models.causal.name},
    )
    client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    if (root / EVALUATION).exists():
        metrics = metrics_in(root / EVALUATION, "validation/", model.model_id)
        client.log_batch(run_id, metrics, synchronous=True)
    return model
