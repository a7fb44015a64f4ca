"""What a run does on and for a Prefect worker, as far as that needs no server."""

import threading
from contextlib import chdir, nullcontext
from unittest.mock import Mock

import pytest
from dvc.repo import Repo
from toy import files_under, git_lines, make_workspace

from tgls.errors import Unavailable
from tgls.flows import Options, retraining, stage
from tgls.ops.running.notification import Alarm
from tgls.ops.workspace import git
from tgls.ops.workspace.root import locked


def test_a_clone_gets_its_model_before_the_settings_are_read_and_keeps_new_data(
    tmp_path, monkeypatch
):
    root, clone = make_workspace(tmp_path, str(tmp_path / "remote")), tmp_path / "clone"
    (root / "base").mkdir()
    (root / "base/config.json").write_text("{}")
    with chdir(root), Repo(str(root)) as repo:
        repo.add("base")
        repo.reproduce(["train@r1"])
        repo.push()
    git.commit(root, ["."], "Keep a base model in DVC")
    git_lines(tmp_path, "clone", "--quiet", str(root), "clone")
    (clone / "data/corpus.txt").write_text("This week's export\n")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    monkeypatch.setattr("tgls.flows.clones.patient", lambda task: task.fn)
    monkeypatch.setattr(retraining, "load_params", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        retraining.retrain.fn(clone, from_clone=True)
    assert files_under(clone / "base") == {clone / "base/config.json": b"{}"}
    for name in ("data/gate.txt", "artifacts/generators/r1/corpus.txt"):
        assert (clone / name).read_text() == (root / name).read_text()
    assert (clone / "data/corpus.txt").read_text() == "This week's export\n"


def test_a_clones_results_are_pushed_even_if_mlflow_has_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(retraining, "commit_results", Mock())
    monkeypatch.setattr(retraining, "push_results", pushed := Mock())
    run = Mock(root=tmp_path, log_commit=Mock(side_effect=Unavailable))
    with pytest.raises(Unavailable):
        retraining._deliver(run, Mock(), Options(from_clone=True), Alarm(tmp_path))
    pushed.assert_called_once_with(tmp_path)


@pytest.mark.parametrize(("has_worker", "events"), [(False, ["stuck"]), (True, [])])
def test_a_stage_that_no_worker_takes_raises_the_alarm(tmp_path, monkeypatch, has_worker, events):
    def wait_for_the_timer(*_, **__):
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer) and thread not in earlier:
                thread.join()

    sent, earlier = [], set(threading.enumerate())
    monkeypatch.setattr(Alarm, "send", lambda _, event, reasons: sent.append(event))
    monkeypatch.setattr(stage, "ALARM_SECONDS", 0)
    monkeypatch.setattr(stage, "run_on_pool", wait_for_the_timer)
    with locked(tmp_path, stage.POOL_LOCK) if has_worker else nullcontext():
        stage._reproduce_on_pool(tmp_path, "train_ce", Options(), "gpu")
    assert sent == events
