"""Alarms that link to their run in Prefect, and the hook that answers for a run that died."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow, State, get_client
from prefect.client.schemas import FlowRun
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import flow_run
from prefect.states import Cancelling, Crashed
from prefect.utilities.urls import url_for

from tgls.errors import UserError
from tgls.flows.clones import rescue_replies
from tgls.flows.connection import address, users_server
from tgls.flows.options import Options
from tgls.ops.registry.tracking import end_abandoned_runs
from tgls.ops.running.notification import Alarm
from tgls.ops.workspace.root import locked


def alarm_for(root: Path, step: str = "start", run: UUID | None = None) -> Alarm:
    """For `run`, or else the present flow run. A temporary server has no pages to link to."""
    run = run or flow_run.id
    page = url_for("flow-run", run) if run and users_server() else None
    return Alarm(root.resolve(), step, link=str(address(page)) if page else None)


def after_crash(flow: Flow[..., Any], run: FlowRun, state: State[Any]) -> None:
    """Prefect calls this after an interruption, and from outside the run after `kill -9`."""
    root, step = Path(run.parameters.get("workspace", "")).resolve(), "an unknown step"
    try:
        step = _end_stages(run) or step
    finally:
        if run.deployment_id:  # Otherwise someone started it by hand, and has stopped it.
            alarm_for(root, step, run.id).send("failed", ["It was killed, or its process died."])
    if run.deployment_id:
        with suppress(UserError), locked(root):  # If a later run has the lock, it does this too.
            if Options.of(run.parameters).from_clone:
                rescue_replies(root)
            end_abandoned_runs(root)


def _end_stages(run: FlowRun) -> str | None:
    """Ends the subflows that the run left unfinished, and returns the name of its stage."""
    names = []
    with get_client(sync_client=True) as client:
        parents = [run.id]
        while parents:
            below = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": parents}})
            children = client.read_flow_runs(flow_run_filter=below)
            for child in children:
                if child.state and not child.state.is_final():
                    # One on another worker is still alive, and that worker has to stop it.
                    end = Cancelling if child.deployment_id else Crashed
                    client.set_flow_run_state(child.id, end(message="Its parent run died."))
                    names.append(child.name)
            parents = [child.id for child in children]
    return next(iter(names), None)
