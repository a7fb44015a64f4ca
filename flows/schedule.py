"""Serves the retraining flow as a deployment with a cron schedule."""

from pathlib import Path
from typing import Any

from prefect import serve
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from tgls.errors import UserError
from tgls.flows.connection import connected, require_answer, users_server
from tgls.flows.logs import say
from tgls.flows.options import Options
from tgls.flows.retraining import retrain


def deployment(root: Path, name: str, cron: str, zone: str, options: Options) -> RunnerDeployment:
    try:
        schedule = CronSchedule(cron=cron, timezone=zone)
    except ValueError:
        raise UserError(
            f'"{cron}" in the time zone "{zone}" is not a schedule.\n'
            'Give five fields and a zone\'s name, as in --cron "0 3 * * 1" --timezone Europe/Paris.'
        ) from None
    return RunnerDeployment.from_flow(
        retrain,
        name=name,
        schedules=[schedule],
        concurrency_limit=None,  # The workspace's lock keeps runs apart, and cannot get stuck.
        parameters={"workspace": str(root), **options.model_dump(exclude_defaults=True)},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def serve_schedule(root: Path, name: str, cron: str, zone: str, **options: Any) -> None:
    """Serves the schedule until it is interrupted, and then pauses it."""
    if not (url := users_server()):
        raise UserError(
            "A schedule needs a Prefect server, and PREFECT_API_URL is not set.\nStart one with "
            "`prefect server start`, then `prefect config set PREFECT_API_URL=URL`."
        )
    with connected(url):
        scheduled = deployment(root, name, cron, zone, Options(**options))
        require_answer(url)
        say(f"Serving {retrain.name}/{name} at {cron} ({zone}). Ctrl-C stops and pauses it.")
        serve(scheduled, print_starting_message=False)
