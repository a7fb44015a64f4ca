"""Runs the retraining flow from a terminal, with or without a Prefect server of the user's."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any

from tgls.config import load_params
from tgls.flows.options import Options
from tgls.flows.server import starting_server
from tgls.ops.running.notification import Alarm, alarmed
from tgls.ops.running.readiness import NOTHING_TO_DO, is_idle
from tgls.ops.running.saving import push
from tgls.ops.running.summary import RunSummary
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.root import LOCAL, find_workspace, locked


def run_locally(workspace: Path, **choices: Any) -> RunSummary:
    """Runs the flow here. Do not import Prefect first: it reads its settings on import."""
    # Failures are reported once, by the command, without Prefect's tracebacks.
    for name in ("PREFECT_LOGGING_LEVEL", "PREFECT_LOGGING_INTERNAL_LEVEL"):
        os.environ.setdefault(name, "CRITICAL")
    options = Options(**choices)
    with ExitStack() as stack:
        with alarmed(Alarm(workspace.resolve())):  # The flow reports its own failures.
            root = find_workspace(workspace)
            with naming_full_disk(root):  # So that the alarm does not call it a crash.
                if _has_no_work(root, options):
                    return NOTHING_TO_DO
                from tgls.flows.connection import address, connected, require_answer, users_server

                url = users_server()
                where = f"Prefect at {address(url)}" if url else "a temporary Prefect server"
                print(f"Starting, with {where}...", file=sys.stderr)
                url = url or stack.enter_context(_own_server(root))
            from tgls.flows.retraining import retrain

            require_answer(url)
        with connected(url):
            return retrain(root, **options.model_dump(exclude_defaults=True))


def _has_no_work(root: Path, options: Options) -> bool:
    """The flow would find the same, but only after the wait for Prefect."""
    with chdir(root):
        params = load_params(Path("params.yaml"))
        with locked(root):
            if options.refresh_snapshot or not is_idle(root, params, promote=options.promote):
                return False
            push(root)  # The remote may be new.
            from tgls.ops.registry.tracking import record_idle_run  # brings in MLflow

            record_idle_run(root, params.gate.model_name)
    return True


@contextmanager
def _own_server(root: Path) -> Iterator[str]:
    """Runs a temporary Prefect server and yields its address. A workspace may have only one."""
    from prefect.settings import PREFECT_HOME, PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

    home = root / LOCAL / "prefect"
    with (
        locked(root, "prefect"),
        starting_server(home, "--no-services") as server,
        temporary_settings({PREFECT_HOME: home, PREFECT_LOGGING_TO_API_ENABLED: False}),
    ):
        # The flow loads while the server starts, since each takes seconds.
        import tgls.flows.retraining  # noqa: F401
        from tgls.flows.connection import connected
        from tgls.flows.slots import free_all_slots

        server.wait()
        with connected(server.url):
            free_all_slots()
        yield server.url
