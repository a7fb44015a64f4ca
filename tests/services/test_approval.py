"""Who may move the champion: a run, `tgls promote`, or a person in MLflow."""

import pytest
from mlflow import MlflowClient
from toy_registry import (
    champion,
    command,
    consider,
    crown,
    edit_params,
    fresh_copy,
    killed,
    registry,
    score,
    settings,
    stored,
)

from tgls.ops.registry import promotion
from tgls.ops.registry.audit import audit
from tgls.ops.registry.history import read_history
from tgls.ops.registry.promotion import is_decided
from tgls.ops.registry.rollback import roll_back
from tgls.ops.running.notification import Alarm


@pytest.fixture
def root(tmp_path_factory, tmp_path, monkeypatch):
    for function in (promotion.consider, promotion.consider_folder):
        monkeypatch.setitem(function.__kwdefaults__, "score", score)
    root = fresh_copy(tmp_path_factory, tmp_path, monkeypatch)
    edit_params(root, "gate", min_meaning_kept=0)  # The workspace's own model, version 4, passes.
    return root


def history(root, number):
    events = audit(root, f"models:/tgls/{number}")["history"]
    return [(e["action"], e["after"], e["completed"], "MLflow" in e["who"]) for e in events]


def test_with_manual_approval_only_a_person_promotes(root, monkeypatch):
    sent = []
    monkeypatch.setattr(Alarm, "send", lambda _, *message: sent.append(message))
    edit_params(root, "gate", approval="manual")
    decision = consider(root, 4, promote=True)
    assert (decision.verdict, champion(root)) == ("waiting", None)
    assert "gate.approval is manual" in decision.waits and is_decided(root, settings(root))
    assert (command(root, "promote", "--dry-run"), sent) == (0, [])
    assert (command(root, "promote"), champion(root)) == (0, 4)
    assert sent == [("promoted", ["models:/tgls/4 is the champion."])]


def test_a_model_that_one_run_did_not_promote_is_left_to_the_next(root):
    assert consider(root, 4, promote=False).verdict == "waiting"
    assert is_decided(root, settings(root), promote=False)
    assert not is_decided(root, settings(root))


def test_mlflow_shows_the_verdict_on_a_model_that_waits(root):
    crown(root, 1)
    consider(root, 2, promote=False)
    version = registry(root).get(2)
    assert version.tags["tgls.verdict"] == "waiting"
    assert version.description.startswith("Waiting on")
    assert "| Quality | 60.00 | - | 50.00 | - |" in version.description
    metrics = registry(root).client.get_logged_model(version.logged_model).metrics
    values = {metric.key: metric.value for metric in metrics}
    assert (values["gate/quality/champion"], values["gate/difference/low"]) == (50, 10)


def test_the_first_version_in_a_new_format_waits(root, monkeypatch):
    def format_of(folder):
        return 2 if (folder / "quality").read_text() == "50" else 3

    monkeypatch.setattr(promotion, "stored_version", format_of)
    crown(root, 1)
    decision = consider(root, 2)
    assert "format 3 and the champion has format 2" in decision.waits and champion(root) == 1
    assert command(root, "promote", "2") == 0
    crown(root, 3)


def test_a_rollback_in_mlflow_is_recorded_and_respected(root):
    crown(root, 1)
    consider(root, 4, override="A trial")
    registry(root).point("champion", 1)
    assert is_decided(root, settings(root)) and read_history(registry(root)).by_hand is None
    assert history(root, 4) == [("promoted", 4, True, False), ("withdrawn", 1, True, True)]
    assert "withdrawn by a person in MLflow" in consider(root, 4).reasons[0]
    assert champion(root) == 1


def test_an_approval_in_mlflow_is_recorded_and_can_be_rolled_back(root):
    crown(root, 1)
    consider(root, 2, promote=False)
    registry(root).point("champion", 2)
    assert roll_back(root, "tgls")[0].after == 1
    assert history(root, 2)[1:] == [("promoted", 2, True, True), ("withdrawn", 1, True, False)]


def test_an_interrupted_promotion_is_not_taken_for_a_rollback(root, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "set_registered_model_alias", killed)
        consider(root, 4)
    assert not is_decided(root, settings(root))
    crown(root, 4)
    assert history(root, 4) == [("promoted", 4, False, False), ("promoted", 4, True, False)]


def test_a_folder_gets_the_gates_verdict_as_markdown_and_changes_nothing(root, capsys):
    crown(root, 2)
    before = read_history(registry(root))
    for number, code, verdict in ((3, 0, "passes"), (1, 3, "is held by")):
        assert (
            command(root, "promote", str(stored(root, number)), "--dry-run", "--markdown") == code
        )
        heading, reasons, table = capsys.readouterr().out.split("\n\n")
        assert heading.endswith(f"model {verdict} the gate") and "iBLEU differs by" in reasons
        assert "| 60.00 |" in table
    assert command(root, "promote", str(stored(root, 3))) == 2
    assert read_history(registry(root)) == before
