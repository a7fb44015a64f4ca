import json

import pytest
from toy_registry import command, consider, crown, fresh_copy, registry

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


def test_a_workspace_that_has_not_run_gets_no_store_from_it(root, status):
    (root / "mlflow.db").unlink()
    assert status("--json")["champion"] is None and not (root / "mlflow.db").exists()
