"""Runs the retraining flow from a terminal, with or without a Prefect server of the user's."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from tgls.config import load_params
from tgls.flows.options import Options
from tgls.flows.server import starting_server
from tgls.ops.running.notification import alarmed
from tgls.ops.running.summary import RunSummary
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.root import LOCAL, find_workspace, locked


def run_locally(workspace: Path, **options: Any) -> RunSummary:
    """Runs the flow here. Do not import Prefect first: it reads its settings on import."""
    # Failures are reported once, by the command, without Prefect's tracebacks.
    for name in ("PREFECT_LOGGING_LEVEL", "PREFECT_LOGGING_INTERNAL_LEVEL"):
        os.environ.setdefault(name, "CRITICAL")
    with ExitStack() as stack:
        with alarmed(workspace.resolve()):  # The flow reports its own failures.
            root = find_workspace(workspace)
            with chdir(root):
                load_params(Path("params.yaml"))  # Before the wait for the server.
            with naming_full_disk(root):  # So that the alarm does not call it a crash.
                url = os.environ.get("PREFECT_API_URL") or stack.enter_context(_own_server(root))
            from tgls.flows.connection import connected, require_answer
            from tgls.flows.retrain import retrain

            require_answer(url)
        with connected(url):
            return retrain(root, Options(**options))


@contextmanager
def _own_server(root: Path) -> Iterator[str]:
    """Runs a temporary Prefect server and yields its address. A workspace may have only one."""
    home = root / LOCAL / "prefect"
    with locked(root, "prefect"), starting_server(home, "--no-services") as server:
        os.environ.setdefault("PREFECT_HOME", str(home))
        import_module("tgls.flows.retrain")  # While the server starts: each takes seconds.
        from tgls.flows.connection import connected
        from tgls.flows.slots import free_all_slots

        server.wait()
        with connected(server.url):
            free_all_slots()
        yield server.url
