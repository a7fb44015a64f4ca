"""The training flow. DVC decides what is stale; Prefect runs and records a task for each stage."""

import sys
import time
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from tgls.ops import git
from tgls.ops.graph import forget_removed_rounds, stages_in_order
from tgls.ops.runner import run_stage
from tgls.ops.tracking import tracked_run
from tgls.ops.workspace import RESULTS


@task(task_run_name="{stage}", cache_policy=NO_CACHE)
def reproduce(root: Path, stage: str) -> None:
    started = time.monotonic()
    ran = run_stage(root, stage)
    _say(f"    done in {time.monotonic() - started:.0f} s" if ran else "    up to date")


@flow(name="tgls-train")
def train(root: Path) -> str:
    """Returns the id of the MLflow run. The caller holds the workspace's lock."""
    with tracked_run(root) as run:
        stages = stages_in_order(root)
        for path in forget_removed_rounds(root, stages):
            _say(f"Removed {path.relative_to(root)}: its round is not in params.yaml.")
        for number, stage in enumerate(stages, start=1):
            _say(f"[{number}/{len(stages)}] {stage.name}")
            reproduce(root, stage.name)
            run.log_stage(stage)
        git.commit(root, RESULTS, f"Record the results of a run\n\nMLflow run {run.run_id}")
    return run.run_id


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
