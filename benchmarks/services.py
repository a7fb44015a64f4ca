"""Real servers on loopback. Each sets the variables that lead to it, for as long as it runs."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
from kill_trial import is_alive

from tgls.flows.server import starting_server
from tgls.ops.running.processes import tethered

BUCKET = "bucket"
S3_VARIABLES = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@contextmanager
def s3_server(rclone, folder, *options):
    """Yields its address. s3://bucket is `folder / "bucket"`, where files may be put directly."""
    (folder / BUCKET).mkdir(parents=True, exist_ok=True)
    port = _free_port()
    command = [rclone, "serve", "s3", folder, "--addr", f"127.0.0.1:{port}", "--config", os.devnull]
    # With no cache time at all, rclone spins on a core once anything is uploaded.
    command += ["--auth-key", "dummy,dummy-secret", "--dir-cache-time", "20ms", "--quiet"]
    command += options
    url = f"http{'s' * ('--cert' in options)}://127.0.0.1:{port}"
    endpoints = dict.fromkeys(("AWS_ENDPOINT_URL", "MLFLOW_S3_ENDPOINT_URL"), url)
    (empty := folder.with_name(f"{folder.name}.config")).touch()
    files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(empty))
    with _serving(command, port, {}), patch.dict(os.environ, S3_VARIABLES | endpoints | files):
        yield url


@contextmanager
def prefect_server(folder, *, scheduler=False):
    """Yields its address. Schedules fire and leases run out only with `scheduler`."""
    with (
        starting_server(folder, *([] if scheduler else ["--no-services"])) as server,
        patch.dict(os.environ, {"PREFECT_API_URL": server.url, "PREFECT_HOME": str(folder)}),
    ):
        from tgls.flows.connection import connected  # Prefect reads PREFECT_HOME on import.

        server.wait()
        with connected(server.url):
            yield server.url


@contextmanager
def postgres():
    """Yields the address of an empty database. Postgres will not run as root."""
    user, port = "nobody" if os.geteuid() == 0 else None, _free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        setup = ["initdb", "--no-sync", "--auth=trust", "--username=tgls", "-E", "UTF8", folder]
        subprocess.run(setup, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        command = ["postgres", "-D", folder, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with _serving(command, port, {}, user=user, cwd=folder, stderr=subprocess.DEVNULL):
            yield f"postgresql+psycopg2://tgls@127.0.0.1:{port}/postgres"


@contextmanager
def mlflow_server(folder, artifacts=None, database=None):
    """Yields its address. It keeps artifacts in `folder`, or at an s3:// address."""
    folder.mkdir(parents=True, exist_ok=True)
    port = _free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += [
        "--workers",
        "1",
        "--backend-store-uri",
        database or f"sqlite:///{folder}/mlflow.db",
    ]
    command += ["--artifacts-destination", artifacts or folder / "artifacts"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    url = f"http://127.0.0.1:{port}"
    with _serving(command, port, quiet), patch.dict(os.environ, {"MLFLOW_TRACKING_URI": url}):
        yield url


@contextmanager
def chat_server(model):
    """Yields the address of transformers' OpenAI-compatible server, with a model's folder."""
    port = _free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with _serving(command, port, {"HF_HUB_OFFLINE": "1"}):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def dead_address():
    """Yields an address that refuses connections: its port is ours, and does not listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def _serving(command, port, variables, **options):
    options |= {"env": os.environ | variables, "stdout": subprocess.DEVNULL}
    with tethered(command, **options) as process:
        while not _listens(port):
            assert process.poll() is None, f"{command} ended with {process.returncode}"
            time.sleep(0.1)
        yield


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def command_line(process):
    """Empty for a process that has ended since it was listed."""
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def survivors(processes):
    deadline = time.monotonic() + 60
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return list(filter(is_alive, processes))
