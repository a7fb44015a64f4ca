"""A team's week on the services of compose.yaml, each run as a plain process.

    python benchmarks/platform_trial.py WORKSPACE FOLDER [--source TEXT --good TEXT]

It deploys, trains from a clone, promotes and serves. A reviewer then marks the served rewrite of
the source as bad, and gives a good one. It retrains, rolls back and prunes. WORKSPACE is made by
`tgls init`, and gets new remotes. rclone and Postgres must be on the PATH.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx
from services import mlflow_server, postgres, s3_server
from workspace_params import change_params

from tgls.config import load_params
from tgls.corpus.rows import write_rows
from tgls.flows.server import starting_server
from tgls.ops.running.processes import tethered
from tgls.ops.running.runner import stage_environment
from tgls.ops.running.telemetry import telemetry_off
from tgls.ops.workspace import git

PATIENCE_SECONDS = 4 * 3600
web = httpx.Client(trust_env=False, timeout=120)


def until(found: Callable[[], Any], seconds: float = 300) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := found()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(1)
    return value


def shell(folder: Path, *command: object) -> str:
    arguments = list(map(str, command))
    return subprocess.check_output(arguments, cwd=folder, env=stage_environment(), text=True)


@contextmanager
def platform(folder: Path) -> Iterator[str]:
    """Yields the address of Prefect's API. The worker has a git address, and no workspace."""
    with ExitStack() as stack:
        start = stack.enter_context
        prefect = start(starting_server(folder / "prefect", "--no-services"))
        start(s3_server("rclone", folder / "s3"))
        start(mlflow_server(folder / "mlflow", "s3://bucket/mlflow", start(postgres())))
        prefect.wait()
        variables = {
            "PREFECT_API_URL": prefect.url,
            "PREFECT_HOME": str(folder / "home"),
            "PREFECT_LOGGING_TO_API_ENABLED": "true",
            "PREFECT_WORKER_QUERY_SECONDS": "2",
            "TGLS_CACHE": str(folder / "cache"),
        }
        start(patch.dict(os.environ, variables))
        log = start((folder / "worker.log").open("wb"))
        worker = ["prefect", "worker", "start", "--pool", "tgls", "--type", "process"]
        own = stage_environment() | {"TGLS_REPOSITORY": (folder / "origin.git").as_uri()}
        start(tethered(worker, cwd=folder, env=own, stdout=log, stderr=log))
        yield prefect.url


def retrain(api: str) -> dict[str, Any]:
    """Starts the deployment, and returns how the run ended and what Prefect logged of it."""
    deployment = web.get(f"{api}/deployments/name/tgls-retrain/weekly").json()["id"]
    run = web.post(f"{api}/deployments/{deployment}/create_flow_run", json={}).json()

    def ended() -> dict[str, Any] | None:
        state = web.get(f"{api}/flow_runs/{run['id']}").json()["state"]
        return state if state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") else None

    if (state := until(ended, PATIENCE_SECONDS))["name"] != "Completed":
        raise RuntimeError(f"The run ended as {state['name']}: {state['message']} See worker.log.")
    query = {"logs": {"timestamp": {"after_": run["created"]}}}
    lines = [line["message"] for line in web.post(f"{api}/logs/filter", json=query).json()]
    return {"message": state["message"], "log": lines}


@contextmanager
def serving(name: str, source: str) -> Iterator[Callable[[int], list[str]]]:
    """Yields a function that waits until a version is served, and gives its rewrites."""
    command = [sys.executable, "-m", "tgls", "serve", f"models:/{name}@champion", "--port", "0"]
    environment = {key: value for key, value in os.environ.items() if key != "TGLS_TOKEN"}
    with tethered(command, env=environment, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().decode().split()[-1]

        def rewrites(version: int) -> list[str]:
            until(lambda: f"models:/{name}/{version}" in web.get(f"{url}/health").text)
            reply = web.post(f"{url}/rewrite", json={"texts": [source], "n": 3}).json()
            return [rewrite["text"] for rewrite in reply["results"][0]["rewrites"]]

        yield rewrites


def add_feedback(root: Path, rows: list[list[str]]) -> None:
    shell(root, "git", "pull", "--quiet", "--ff-only")
    write_rows(root / "data/feedback.csv", ["source", "rewrite", "verdict"], rows)
    change_params(root / "params.yaml", {"data.feedback": "data/feedback.csv"})
    shell(root, "dvc", "add", "data/feedback.csv")
    shell(root, "dvc", "push", "data/feedback.csv")
    git.commit(root, ["data", "params.yaml"], "Add the reviewers' feedback")
    shell(root, "git", "push", "--quiet")


def trial(root: Path, folder: Path, source: str, good: str) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    name, here = load_params(root / "params.yaml").gate.model_name, partial(shell, root)
    with platform(folder) as api:
        here("dvc", "remote", "add", "--default", "--force", "storage", "s3://bucket/dvc")
        git.commit(root, [".dvc/config"], "Keep the data on S3")
        here("dvc", "push")
        here("git", "clone", "--quiet", "--bare", ".", folder / "origin.git")
        here("git", "remote", "add", "origin", folder / "origin.git")
        here("git", "push", "--quiet", "--set-upstream", "origin", "HEAD")
        until(lambda: web.get(f"{api}/work_pools/tgls").is_success)
        here("prefect", "--no-prompt", "deploy", "--all")
        found: dict[str, Any] = {"first run": retrain(api)}
        with serving(name, source) as rewrites:
            found["before"] = rewrites(1)
            found["bad"] = bad = next(text for text in found["before"] if text != good)
            add_feedback(root, [[source, bad, "bad"], [source, good, "good"]])
            found["second run"] = retrain(api)
            found["after"] = rewrites(2)
            here("tgls", "rollback")
            found["rolled back"] = rewrites(1)
        # Version 2 is still the challenger. Once it is not, nothing needs it.
        alias = {"name": name, "alias": "challenger", "version": "1"}
        mlflow = os.environ["MLFLOW_TRACKING_URI"]
        web.post(f"{mlflow}/api/2.0/mlflow/registered-models/alias", json=alias).raise_for_status()
        found["pruned"] = json.loads(here("tgls", "prune", "--json"))
    found["models on S3"] = len(list((folder / "s3/bucket/mlflow").rglob("tgls.json")))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", default="How do I change my billing address?")
    parser.add_argument("--good", default="How can I edit my billing address?")
    args = parser.parse_args()
    telemetry_off()
    found = trial(args.workspace.resolve(), args.folder.resolve(), args.source, args.good)
    print(json.dumps(found, indent=1))
    sys.exit(found["bad"] in found["after"] or found["rolled back"] != found["before"])


if __name__ == "__main__":
    main()
