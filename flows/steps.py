"""The step of prefect.yaml that runs before the flow, where no hook of the flow can see it fail."""

from pathlib import Path
from typing import Any

from prefect.deployments.steps.pull import git_clone
from prefect.runtime import deployment

from tgls.flows.alarms import alarm_for


def clone(repository: str, **settings: Any) -> Any:
    """Prefect's `git_clone`, which tells the webhook if it fails."""
    try:
        return git_clone(repository, **settings)
    except Exception:
        reason = "The workspace could not be cloned. Check the git host and TGLS_REPOSITORY."
        alarm_for(Path(deployment.name or "a work pool"), "clone").send("failed", [reason])
        raise
