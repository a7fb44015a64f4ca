"""Which failures are worth another attempt, and when."""

from typing import Any, ParamSpec, TypeVar

from prefect import State, Task
from prefect.client.schemas import TaskRun

from tgls.errors import Unavailable
from tgls.ops.running.causes import StageKilled

RETRY_DELAYS = [10.0, 60.0]  # seconds

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def patient(task: Task[Arguments, Result]) -> Task[Arguments, Result]:
    """The task, tried again after an outage or a kill."""
    return task.with_options(
        retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS, retry_condition_fn=_may_pass
    )


def _may_pass(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, Unavailable | StageKilled)
