"""Runs the training flow from a terminal, with no Prefect server to start."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from tgls.ops.workspace import LOCAL

SETTINGS = {
    "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "true",
    # The first start builds a database, and overruns the default 20 s on busy cores.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    # Failures are reported once, by the command, without Prefect's tracebacks.
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
}


def run_locally(root: Path) -> str:
    """Returns the id of the MLflow run."""
    _configure(root / LOCAL / "prefect")
    # Prefect reads its settings on import, so nothing above may import it.
    _start_services(root)
    from flows.train import train

    return train(root)


def _configure(home: Path) -> None:
    """Whatever the user has set stays."""
    settings = dict(SETTINGS)
    if "PREFECT_HOME" not in os.environ:
        # Prefect's default does not quote the path, and so cuts it short at a question mark.
        database = f"sqlite+aiosqlite:///{quote(str(home / 'prefect.db'))}"
        settings |= {"PREFECT_HOME": str(home), "PREFECT_API_DATABASE_CONNECTION_URL": database}
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def _start_services(root: Path) -> None:
    """Opens MLflow's store while Prefect's temporary server starts: each takes seconds."""
    from prefect.settings import get_current_settings

    if get_current_settings().api.url:
        return
    from prefect.server.api.server import SubprocessASGIServer

    # Ctrl-C reaches all our children, but the server must live to record the interruption.
    # It inherits this thread's mask, and Prefect ends it when we exit.
    deaf = (signal.SIG_BLOCK, {signal.SIGINT})
    with ThreadPoolExecutor(1, initializer=signal.pthread_sigmask, initargs=deaf) as pool:
        starting = pool.submit(SubprocessASGIServer().start)
        from tgls.ops.tracking import open_experiment

        open_experiment(root)
        starting.result()
