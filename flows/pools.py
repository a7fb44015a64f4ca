"""Runs a stage on a work pool whose workers see the workspace at the same path."""

from typing import Any

from prefect import Flow, get_client
from prefect.deployments import run_deployment
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.types.entrypoint import EntrypointType

from tgls.errors import UserError
from tgls.flows.logs import say
from tgls.ops.running.causes import StageFailed, StageKilled

UP_TO_DATE = "UpToDate"  # the state of a stage's flow that had nothing to do


def run_on_pool(flow: Flow[..., Any], pool: str, stage: str, **parameters: Any) -> bool:
    """Deploys the stage's flow to the pool, waits for its run, and returns whether it ran."""
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            raise UserError(
                f'Prefect has no work pool "{pool}".\n'
                "Start a worker for it, and set PREFECT_API_URL to the server that has it."
            ) from None
    deployment: Any = RunnerDeployment.from_flow(
        flow, name=pool, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH
    ).apply()
    say(f"    sent to the work pool {pool}")
    run: Any = run_deployment(
        deployment, parameters={"stage": stage, **parameters}, flow_run_name=stage
    )
    if run.state.is_completed():
        return run.state.name != UP_TO_DATE
    failure = StageKilled if run.state.is_crashed() else StageFailed
    raise failure(f"{stage} ended as {run.state.name} on the work pool {pool}: {run.state.message}")
