"""Real servers on loopback. Each sets the variables that lead to it, for as long as it runs."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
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
def s3_server(rclone, folder):
    """Yields its address. s3://bucket is `folder / "bucket"`, where files may be put directly."""
    (folder / BUCKET).mkdir(parents=True, exist_ok=True)
    port = _free_port()
    command = [rclone, "serve", "s3", folder, "--addr", f"127.0.0.1:{port}", "--config", os.devnull]
    # With no cache time at all, rclone spins on a core once anything is uploaded.
    command += ["--auth-key", "dummy,dummy-secret", "--dir-cache-time", "20ms", "--quiet"]
    url = f"http://127.0.0.1:{port}"
    endpoints = dict.fromkeys(("AWS_ENDPOINT_URL", "MLFLOW_S3_ENDPOINT_URL"), url)
    (empty := folder.with_name(f"{folder.name}.config")).touch()
    files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(empty))
    with _serving(command, port, {}), _variables(S3_VARIABLES | endpoints | files):
        yield url


@contextmanager
def prefect_server(folder, *, scheduler=False):
    """Yields its address. Schedules fire and leases run out only with `scheduler`."""
    with (
        starting_server(folder, *([] if scheduler else ["--no-services"])) as server,
        _variables({"PREFECT_API_URL": server.url, "PREFECT_HOME": str(folder)}),
    ):
        from tgls.flows.connection import connected  # Prefect reads PREFECT_HOME on import.

        server.wait()
        with connected(server.url):
            yield server.url


@contextmanager
def mlflow_server(folder, artifacts=None):
    """Yields its address. It keeps artifacts in `folder`, or at an s3:// address."""
    folder.mkdir(parents=True, exist_ok=True)
    port = _free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    command += ["--artifacts-destination", artifacts or folder / "artifacts"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    url = f"http://127.0.0.1:{port}"
    with _serving(command, port, quiet), _variables({"MLFLOW_TRACKING_URI": url}):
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
def _serving(command, port, variables):
    with tethered(command, env=os.environ | variables, stdout=subprocess.DEVNULL) as process:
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


@contextmanager
def _variables(values):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setenv(name, value)
        yield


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
