"""The flow of one DVC stage. DVC decides whether it runs; Prefect decides when, and where."""

from contextlib import chdir, nullcontext
from pathlib import Path
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.settings import get_current_settings
from prefect.states import Completed
from pydantic import PositiveInt

from tgls.flows.alarms import alarm_for
from tgls.flows.logs import say
from tgls.flows.options import Options
from tgls.flows.pools import UP_TO_DATE, run_on_pool
from tgls.flows.retries import RETRY_DELAYS, patient
from tgls.flows.slots import ALARM_SECONDS, after, gpu_slot
from tgls.ops.running.causes import taking_cause
from tgls.ops.running.runner import reproduce_stage
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.graph import CODE, stages_in_order, stale_stages
from tgls.ops.workspace.recovery import recover
from tgls.ops.workspace.root import find_workspace, is_locked, locked

CPU_STAGES = ("code", "prepare")
POOL_LOCK = "pool"  # A stage on another worker holds it, and may outlive the run that sent it.


@task(task_run_name="{stage}", cache_policy=NO_CACHE)
def reproduce(root: Path, stage: str, options: Options) -> bool:
    if task_run.run_count > 1:
        say(f"    attempt {task_run.run_count} of {len(RETRY_DELAYS) + 1}")
        recover(root)
    with taking_cause(root):
        if options.gpu_pool and stage not in CPU_STAGES:
            return _reproduce_on_pool(root, stage, options, options.gpu_pool)
        return _reproduce_here(root, stage, options)


def _reproduce_on_pool(root: Path, stage: str, options: Options, pool: str) -> bool:
    def tell_if_idle() -> None:
        if not is_locked(root, POOL_LOCK):
            reason = f"No worker of the pool {pool} is running the stage. Check that one is alive."
            alarm_for(root, stage).send("stuck", [reason])

    there = {"root": str(root), "options": options.model_dump(exclude={"gpu_pool"})}
    with after(ALARM_SECONDS, tell_if_idle):
        return run_on_pool(pooled_stage, pool, stage, **there)


def _reproduce_here(root: Path, stage: str, options: Options) -> bool:
    gpus = (options.workers or 1) if stage.startswith("search_") else 1
    slot = gpu_slot(options.gpu_slots, alarm_for(root, stage), gpus)
    with nullcontext() if stage in CPU_STAGES else slot:
        is_logged = get_current_settings().logging.to_api.enabled
        return reproduce_stage(root, stage, options.stage_variables(), say if is_logged else None)


@flow(name="tgls-stage", flow_run_name="{stage}", persist_result=False)
def update_stage(root: Path, stage: str, options: Options, may_be_stale: bool) -> bool:
    """Runs a stage with retries, and returns whether it ran. Asks DVC only if it may be stale."""
    return may_be_stale and patient(reproduce)(root, stage, options)


@flow(name="tgls-gpu-stage", persist_result=False)
def pooled_stage(root: Path, stage: str, options: Options) -> Any:
    """What a worker of `gpu_pool` runs. Its state tells the sender whether the stage ran."""
    with locked(find_workspace(root), POOL_LOCK), chdir(root):
        ran = patient(reproduce)(root, stage, options)
    return Completed(name="Completed" if ran else UP_TO_DATE)


@flow(name="tgls-run-stage", flow_run_name="{stage}", persist_result=False)
def run_stage(
    stage: str,
    workspace: Path = Path(),
    options: Options | None = None,
    *,
    workers: PositiveInt | None = None,
    scheduler: str | None = None,
    gpu_slots: PositiveInt | None = None,
    gpu_pool: str | None = None,
) -> bool:
    """Like `dvc repro STAGE`, brings it and what it needs up to date. Returns whether it ran."""
    options, root = Options.of(locals()), find_workspace(workspace)
    with naming_full_disk(root), locked(root), chdir(root):
        take_over(root)
        stages, stale = stages_in_order(root, stage), [CODE, *stale_stages(root)]
        ran = [update_stage(root, one.name, options, one.name in stale) for one in stages]
    return ran[-1]


def take_over(root: Path) -> None:
    """Mends what an earlier run left, unless one of its stages is still at work on a pool."""
    with locked(root, POOL_LOCK):
        for note in recover(root):
            say(note)
