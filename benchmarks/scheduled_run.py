"""Lets a schedule fire against a real Prefect server, kills that run, and waits for the next.

    python benchmarks/scheduled_run.py WORKSPACE FOLDER

WORKSPACE is made by `tgls init`, and not yet trained. The server keeps its files in FOLDER.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import psutil

from tgls.flows.server import starting_server
from tgls.ops.running.processes import tethered
from tgls.ops.running.telemetry import telemetry_off

PATIENCE_SECONDS = 1800


def wait_for(what: str, has_happened: Callable[[], object]) -> None:
    start = time.monotonic()
    while not has_happened():
        if time.monotonic() - start > PATIENCE_SECONDS:
            sys.exit(f"Gave up waiting until {what}.")
        time.sleep(2)
    print(f"After {time.monotonic() - start:.0f} s, {what}.", flush=True)


def retrainings(url: str) -> list[str]:
    """The states of those that have fallen due, oldest first."""
    query = {"flows": {"name": {"any_": ["tgls-retrain"]}}, "sort": "EXPECTED_START_TIME_ASC"}
    runs = httpx.post(f"{url}/flow_runs/filter", json=query, timeout=60, trust_env=False).json()
    return [run["state_name"] for run in runs if run["state_type"] != "SCHEDULED"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    telemetry_off()
    root, home = args.workspace.resolve(), args.folder.resolve()
    command = [sys.executable, "-m", "tgls", "schedule", "--workspace", str(root)]
    with starting_server(home) as server, (home / "schedule.log").open("wb") as log:
        server.wait()
        variables = os.environ | {"PREFECT_API_URL": server.url, "PREFECT_HOME": str(home)}
        options = {"cwd": home, "env": variables, "stdout": log, "stderr": subprocess.STDOUT}
        with tethered([*command, "--cron", "* * * * *"], **options) as schedule:
            wait_for("a scheduled run is training", (root / "metrics/prepare.json").exists)
            for child in psutil.Process(schedule.pid).children():
                child.kill()
            ended = {"Completed", "Held"}
            wait_for("a later run has ended", lambda: ended & set(retrainings(server.url)))
            print(*retrainings(server.url), sep=", ")


if __name__ == "__main__":
    main()
