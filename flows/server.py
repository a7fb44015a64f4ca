"""Starts a Prefect server on the loopback address. Imports no Prefect, which takes seconds."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx

from tgls.errors import UserError
from tgls.ops.running.processes import tethered

START_SECONDS = 300  # The first start builds a database, perhaps on busy cores.
# By default a restart forgets who holds a slot, but not that it is taken.
LEASES_ON_DISK = "prefect.server.concurrency.lease_storage.filesystem"


@dataclass(frozen=True)
class PrefectServer:
    url: str
    home: Path
    process: subprocess.Popen[bytes]

    def wait(self) -> None:
        """Returns once the server answers."""
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get(f"{self.url}/health").is_success:
                        return
                time.sleep(0.1)
        raise UserError(
            f"The temporary Prefect server did not start: see {self.home / 'server.log'}.\n"
            f"Delete {self.home}, which holds no results, and run the command again."
        )


@contextmanager
def starting_server(home: Path, *options: str) -> Iterator[PrefectServer]:
    """Starts a server with its files in `home`. It ends with the block or with this process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", "prefect", "server", "start", "--no-ui", *options]
    command += ["--analytics-off", "--host", "127.0.0.1", "--port", str(port)]
    # Prefect's default does not quote the path, and so cuts it short at a question mark.
    database = f"sqlite+aiosqlite:///{quote(str(home / 'prefect.db'))}"
    # The user's settings are for a server of their own.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")} | {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": LEASES_ON_DISK,
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    }
    home.mkdir(parents=True, exist_ok=True)
    with (
        (home / "server.log").open("wb") as log,
        tethered(command, cwd=home, env=environment, stdout=log, stderr=log) as process,
    ):
        yield PrefectServer(f"http://127.0.0.1:{port}/api", home, process)
