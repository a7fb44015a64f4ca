import json
from unittest.mock import Mock

import pytest
from toy_registry import command, consider, crown, fresh_copy, registry

from tgls.errors import UserError
from tgls.ops.mlflow_models import load_predict
from tgls.ops.registry.tracking import tracked_run
from tgls.ops.workspace.graph import DvcStage
from tgls.ops.workspace.root import locked


@pytest.fixture
def root(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setattr("tgls.ops.status.stale_stages", lambda _: [])
    return fresh_copy(tmp_path_factory, tmp_path, monkeypatch)


@pytest.fixture
def status(root, capsys):
    def read(*options):
        assert command(root, "status", *options) == 0
        out = capsys.readouterr().out
        return json.loads(out) if options else " ".join(out.split())

    return read


def test_it_shows_both_models_with_their_figures_and_what_to_do(root, status):
    assert "Champion none Challenger version 4, not gated Last run none" in status()
    crown(root, 2)
    consider(root, 4)
    text = status()
    assert "Champion version 2 meaning kept 100.0%" in text and "quality 60.00" in text
    assert "version 4, held" in text and "worse than the champion" in text and "Next Mend" in text
    registry(root).tag(registry(root).get(2), "tgls.barred", "today")
    assert "Replace the barred champion" in status("--json")["next_step"]
    registry(root).point("challenger", 3)
    consider(root, 3, promote=False)
    assert "`tgls promote 3`" in status("--json")["next_step"]
    crown(root, 3)
    assert "Challenger none" in status() and "Nothing needs doing" in status()


def test_it_shows_how_the_last_run_ended_and_what_is_stale(root, status, monkeypatch):
    with pytest.raises(KeyError), tracked_run(root) as run, run.child(DvcStage("mine", (), (), ())):
        raise KeyError
    assert f"failed in mine (MLflow run {run.run_id}) It crashed with KeyError." in status()
    assert "Next Mend the cause" in status()
    with tracked_run(root) as run:
        run.log_tags({"outcome": "model held"})
    monkeypatch.setattr("tgls.ops.status.stale_stages", lambda _: ["prepare", "package"])
    assert f"model held (MLflow run {run.run_id}) Stale prepare, package" in status()
    with locked(root):
        assert "Next Wait for the run" in status()


@pytest.mark.parametrize("spoil", [lambda _: b"no database" * 100, lambda whole: whole[:5000]])
def test_a_damaged_store_is_named_without_a_retry(root, capsys, monkeypatch, spoil):
    (root / "mlflow.db").write_bytes(spoil((root / "mlflow.db").read_bytes()))
    retrying = Mock(side_effect=AssertionError("MLflow was left to try it"))
    monkeypatch.setattr("mlflow.store.db.utils.create_sqlalchemy_engine_with_retry", retrying)
    assert command(root, "status") == 2
    message = capsys.readouterr().err
    assert "database is damaged" in message and "Restore it from a backup" in message
    monkeypatch.chdir(root)
    with pytest.raises(UserError, match="database is damaged"):
        load_predict("models:/router/1")


def test_a_damaged_record_of_origin_is_named(root, capsys):
    registry(root).tag(registry(root).get(1), "tgls.origin", '{"format":"tgls-origin","version":1}')
    assert command(root, "audit", "1") == 2
    assert "tag tgls.origin is damaged" in capsys.readouterr().err


def test_a_workspace_that_has_not_run_gets_no_store_from_it(root, status):
    (root / "mlflow.db").unlink()
    assert status("--json")["champion"] is None and not (root / "mlflow.db").exists()
