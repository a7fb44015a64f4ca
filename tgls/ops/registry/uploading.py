"""Puts a model's files into MLflow, as a logged model with its metrics."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput

from tgls.config import Params
from tgls.errors import UserError
from tgls.models.starter.settings import HUB_MODELS
from tgls.ops.registry.connection import reaching_mlflow
from tgls.ops.registry.leftovers import UPLOADER, logged_name, uploader
from tgls.ops.registry.tracking import as_metrics
from tgls.ops.registry.versions import (
    LEARNED,
    LEARNED_FILE,
    MODEL_FOLDER,
    PARAMS_FILE,
    Registry,
    local_path,
    side_folder_beside,
)
from tgls.ops.workspace.root import EVALUATION, PUBLISHING
from tgls.reporting.measurements import read_metrics
from tgls.runtime.files import sync_folder, write_records
from tgls.store.layout import MODEL

KEYS_A_LINE = 1000


def upload(
    registry: Registry, run_id: str, root: Path, params: Params, learned: Sequence[str]
) -> LoggedModel:
    """Logs a copy of the model as a pyfunc, with its settings and its sentences' keys beside it.

    The caller holds the workspace's lock.
    """
    from tgls.ops.registry.bundle import write_pyfunc  # brings in pandas

    scratch, starts = root / PUBLISHING, range(0, len(learned), KEYS_A_LINE)
    lines = ({"keys": learned[start : start + KEYS_A_LINE]} for start in starts)
    size = sum(path.stat().st_size for path in (root / MODEL).rglob("*") if path.is_file())
    shutil.rmtree(scratch, ignore_errors=True)
    write_records(scratch / "side" / LEARNED_FILE, LEARNED, lines)
    shutil.copyfile(root / PARAMS_FILE, scratch / "side" / PARAMS_FILE)
    write_pyfunc(scratch / "pyfunc", size)
    model = _start_model(registry.client, run_id, root, params)
    pyfunc = model.artifact_location
    try:
        with reaching_mlflow():  # The network's errors are OSErrors too.
            registry.storage(side_folder_beside(pyfunc)).log_artifacts(str(scratch / "side"))
            registry.storage(pyfunc).log_artifacts(str(scratch / "pyfunc"))
            registry.storage(pyfunc).log_artifacts(str(root / MODEL), MODEL_FOLDER)
        if stored := local_path(pyfunc):
            sync_folder(stored.parent)
    except OSError as error:
        raise UserError(
            f"Cannot copy the model to {local_path(pyfunc) or pyfunc}: {error}.\n"
            "Make room there, and let yourself write to it. Then run the command again."
        ) from None
    finally:
        shutil.rmtree(scratch)
    return registry.client.finalize_logged_model(model.model_id, "READY")


def _start_model(client: MlflowClient, run_id: str, root: Path, params: Params) -> LoggedModel:
    base = params.learner or HUB_MODELS["generator"]
    model = client.create_logged_model(
        client.get_run(run_id).info.experiment_id,
        logged_name(params.gate.model_name),
        run_id,
        tags={UPLOADER: uploader(root)},
        params={"task": params.task, "wording": params.wording, "base": base.name},
    )
    client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    if (root / EVALUATION).exists():
        metrics = as_metrics(read_metrics(root / EVALUATION), "validation/", model.model_id)
        client.log_batch(run_id, metrics, synchronous=True)
    return model
