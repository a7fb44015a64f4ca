"""The flow of one DVC stage. DVC decides whether it runs; Prefect decides when, and how often."""

from contextlib import chdir, nullcontext
from pathlib import Path
from typing import Any

from prefect import State, Task, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.runtime import task_run
from prefect.settings import get_current_settings

from tgls.errors import Unavailable
from tgls.flows.logs import say
from tgls.flows.options import DEFAULTS, Options
from tgls.flows.slots import gpu_slot
from tgls.ops.running.runner import StageKilled, reproduce_stage
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.graph import CODE, stages_in_order, stale_stages
from tgls.ops.workspace.recovery import recover
from tgls.ops.workspace.root import find_workspace, locked

CPU_STAGES = ("code", "prepare")
RETRY_DELAYS = [10.0, 60.0]  # seconds


def is_transient(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, Unavailable | StageKilled)


@task(task_run_name="{stage}", cache_policy=NO_CACHE, retry_condition_fn=is_transient)
def reproduce(root: Path, stage: str, options: Options) -> bool:
    if task_run.run_count > 1:
        say(f"    attempt {task_run.run_count} of {len(RETRY_DELAYS) + 1}")
        recover(root)
    gpus = (options.workers or 1) if stage.startswith("search_") else 1
    with nullcontext() if stage in CPU_STAGES else gpu_slot(options.gpu_slots, gpus):
        is_logged = get_current_settings().logging.to_api.enabled
        return reproduce_stage(root, stage, options.stage_variables(), say if is_logged else None)


@flow(name="tgls-stage", flow_run_name="{stage}", persist_result=False)
def update_stage(root: Path, stage: str, options: Options, may_be_stale: bool) -> bool:
    """Runs a stage with retries, and returns whether it ran. Asks DVC only if it may be stale."""
    patient = reproduce.with_options(retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS)
    return may_be_stale and patient(root, stage, options)


@flow(name="tgls-run-stage", flow_run_name="{stage}", persist_result=False)
def run_stage(stage: str, workspace: Path = Path(), options: Options = DEFAULTS) -> bool:
    """Like `dvc repro STAGE`, brings it and what it needs up to date. Returns whether it ran."""
    root = find_workspace(workspace)
    with naming_full_disk(root), locked(root), chdir(root):
        for note in recover(root):
            say(note)
        stages, stale = stages_in_order(root, stage), [CODE, *stale_stages(root)]
        ran = [update_stage(root, one.name, options, one.name in stale) for one in stages]
    return ran[-1]
