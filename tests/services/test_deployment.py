"""The files that deploy TGLS, and what its alerts may say."""

import errno
import json
import re
import subprocess
import sys
from unittest.mock import Mock

import pytest
import yaml
from tiny import CHECKOUT

from tgls.cli.main import main
from tgls.errors import Unavailable, UserError
from tgls.flows.server import LEASES_ON_DISK
from tgls.ops.running.causes import CAUSE, public_cause, taking_cause
from tgls.serving.limits import DRAIN_SECONDS
from tgls.serving.metrics import Metrics

SERVICES = yaml.safe_load((CHECKOUT / "compose.yaml").read_text())["services"]


def test_each_prefect_server_that_we_describe_keeps_its_leases_on_disk():
    setting = "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE"
    assert SERVICES["prefect"]["environment"][setting] == LEASES_ON_DISK
    assert f"{setting}={LEASES_ON_DISK}" in (CHECKOUT / "docs/runbook.md").read_text()


def test_compose_lets_the_server_finish_its_requests():
    assert int(SERVICES["server"]["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS


@pytest.mark.parametrize(
    ("arguments", "command"),
    [(["run", "a b"], "tgls|run|a b|"), (["prefect", "flow-run"], "prefect|flow-run|")],
)
def test_the_training_image_runs_our_commands_and_a_workers(tmp_path, arguments, command):
    training = (CHECKOUT / "Dockerfile").read_text().partition("AS training\n")[2]
    _, _, shell, *entry = json.loads(re.search("ENTRYPOINT (.*)", training)[1])
    for name in ("tgls", "prefect"):
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s|" {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    ran = subprocess.check_output([f"/bin/{shell}", *entry, *arguments], env={"PATH": tmp_path})
    assert ran.decode() == command


@pytest.mark.parametrize(
    ("module", "error", "cause"),
    [
        ("tgls.models.device", UserError("No GPU.\nInstall one."), "No GPU."),
        ("tgls.runtime.cache", UserError("Cannot write to /cache."), "Cannot write to /cache."),
        ("tgls.corpus.readers", UserError("No column (found: Ann)."), "The data or a setting was"),
        ("a_plugin", UserError("Ann is wrong."), "The data or a setting was"),
        ("tgls.flows.stage", KeyError("Ann"), "It crashed with KeyError."),
        ("tgls.models.endpoint", Unavailable("http://a:1 is busy: Ann"), "http://a:1 is busy."),
        ("tgls.ops.intake.s3", Unavailable("https://Ann:x@s3/b?k=Ann is down."), "https://s3/b is"),
    ],
)
def test_an_alert_gives_a_cause_only_if_it_cannot_quote_the_data(module, error, cause):
    with pytest.raises(type(error)):
        exec("raise error", {"__name__": module, "error": error})
    assert public_cause(error).startswith(cause) and "Ann" not in public_cause(error)


def test_a_stage_leaves_its_cause_for_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError) as caught, taking_cause(tmp_path):
        raise UserError(f"It stopped with status {main(['stage', 'prepare'])}.")
    assert public_cause(caught.value) == "There is no file params.yaml."


def test_a_stage_that_fills_a_disk_leaves_that_as_its_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    full = OSError(errno.ENOSPC, "No space left on device", "/elsewhere/weights")
    monkeypatch.setattr("tgls.cli.stage.load_params", Mock(side_effect=full))
    assert main(["stage", "prepare"]) == 2
    assert CAUSE.read_text() == "The disk is full under /elsewhere, so the work stopped."


def test_the_serving_image_needs_none_of_the_training_packages():
    absent = ["distributed", "dvc", "openai", "pandas", "prefect", "pyarrow", "sklearn", "usearch"]
    code = f"import sys; sys.modules |= dict.fromkeys({absent}); import tgls.__main__"
    subprocess.run([sys.executable, "-c", code, "serve", "--help"], check=True)


def test_the_alert_rules_use_only_metrics_that_the_server_has():
    source = Mock(alias="current", current=Mock(address=None, rewriter=Mock(version="1")))
    served = re.findall(r"# TYPE (\w+)", Metrics(source).render().decode())
    groups = yaml.safe_load((CHECKOUT / "prometheus-alerts.yaml").read_text())["groups"]
    queries = " ".join(rule["expr"] for group in groups for rule in group["rules"])
    used = set(re.findall(r"(?<!:)\btgls_\w+", queries))
    assert used and used <= set(served)
