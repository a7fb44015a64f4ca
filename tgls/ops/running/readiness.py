"""What can be known before a run, without Prefect: whether it can end well, and has any work."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tgls.config import Params
from tgls.errors import UserError
from tgls.ops.intake.new_data import is_taken_in
from tgls.ops.running.summary import RunSummary
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import stale_stages
from tgls.ops.workspace.remotes import default_remote, require_driver, require_folder
from tgls.ops.workspace.root import INPUTS, LOCAL, RESULTS, require_todays_pipeline

# Marks a run as unfinished, so that the next run finishes what a kill left.
UNFINISHED = LOCAL / "unfinished"
NOTHING_TO_DO = RunSummary("unchanged", "Nothing to do: the data, settings and code are unchanged.")


def require_ready(root: Path, *, from_clone: bool) -> None:
    require_todays_pipeline(root)
    if experiment := git.applied_experiment(root):
        raise UserError(
            f"params.yaml holds the settings of the DVC experiment {experiment}.\n"
            "Commit it to train with them, or undo them with `git checkout HEAD params.yaml`. "
            "`dvc exp run --temp` leaves the workspace alone."
        )
    if remote := default_remote(root):
        require_driver(remote["url"])
        require_folder(remote)
    if from_clone and not (remote and os.environ.get("MLFLOW_TRACKING_URI")):
        raise UserError(
            "This clone will be deleted, and its results with it.\n"
            "Give the workspace a DVC remote, and set MLFLOW_TRACKING_URI for the worker."
        )


def is_idle(root: Path, params: Params, *, promote: bool) -> bool:
    """Whether a run is sure to find nothing to train, commit or publish."""
    if (root / UNFINISHED).exists() or not (root / "dvc.lock").exists():
        return False
    if git.changed(root, [*INPUTS, *RESULTS]) or not is_taken_in(root, params):
        return False
    with ThreadPoolExecutor(1) as pool:  # MLflow loads while another process hashes the code.
        settled = pool.submit(is_settled, root, params, promote=promote)
        return not stale_stages(root) and settled.result()


def is_settled(root: Path, params: Params, *, promote: bool) -> bool:
    """Whether the last run ended, and its model has been as far as this one would take it."""
    if (root / UNFINISHED).exists():
        return False
    if params.data.gate is None:
        return True
    from tgls.ops.registry.promotion import is_decided  # brings in MLflow

    return is_decided(root, params, promote=promote)
