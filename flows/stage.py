"""The flow of one DVC stage. DVC decides whether it runs; Prefect decides when, and how often."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from prefect import State, Task, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.runtime import task_run

from tgls.errors import Unavailable
from tgls.flows.options import Options
from tgls.flows.slots import gpu_slot
from tgls.ops.running.runner import StageKilled, reproduce_stage
from tgls.ops.workspace.recovery import recover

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
        return reproduce_stage(root, stage, options.stage_variables())


@flow(name="tgls-stage", flow_run_name="{stage}", persist_result=False)
def update_stage(root: Path, stage: str, options: Options, may_be_stale: bool) -> bool:
    """Runs a stage with retries, and returns whether it ran. Asks DVC only if it may be stale."""
    patient = reproduce.with_options(retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS)
    return may_be_stale and patient(root, stage, options)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
