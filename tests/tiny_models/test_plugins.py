"""The worked example, and the mistakes of those who write their own."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from tiny import EXAMPLES, edit_params, make_workspace, positives, train

import tgls
from tgls.cli.main import main
from tgls.guards import permitted
from tgls.store.layout import MODEL, REFERENCES
from tgls.store.outcomes import read_outcomes


@pytest.fixture
def root(tmp_path, tiny_models, monkeypatch):
    make_workspace(tmp_path, tiny_models, "shorten:task", {"search_sa.steps": 6})
    shutil.copy(EXAMPLES / "shorten.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for module in ("shorten", "fillers"):
        sys.modules.pop(module, None)


def test_the_example_task_shortens_in_search_and_binds_the_model(root, questions):
    wordy = [q.replace(" I ", " I actually ") for q in questions[:40] if " I " in q]
    (root / "data/corpus.txt").write_text("\n".join([*wordy, *questions[40:60]]))
    train(root)
    found = [(source, text) for source, own in positives(root) for text in own]
    assert all(len(text) <= len(source) for source, text in found)
    assert "DropFiller" in {step[0] for o in read_outcomes(root / REFERENCES) for step in o["path"]}
    results = tgls.load(root / MODEL).rewrite(questions[:20], 4)
    rewrites = [(result.source, one.text) for result in results for one in result.rewrites]
    assert rewrites and all(len(text) <= len(source) for source, text in rewrites)
    assert (root / MODEL / "critic").is_dir()


def test_a_task_that_changes_meaning_is_searched_and_served_with_no_critic(root):
    edit_params(root, {"objective.threshold": 1, "search_sa.sentences": 16, "rounds": {}})
    train(root, ["prepare", "finetune_lm", "train_critic", "teach", "mine", "search_sa"])
    assert not any(own for _, own in positives(root))
    with (root / "shorten.py").open("a") as module:
        module.write("task = tgls.Task(scorers=[Brevity()], changes_meaning=True)\n")
    del sys.modules["shorten"]
    train(root, ["search_sa", "train_ce", "package", "train_judges", "evaluate"])
    assert any(own for _, own in positives(root))
    assert not (root / MODEL / "critic").exists()
    assert tgls.load(root / MODEL).rewrite(["How do I change my address?"])[0].rewrites
    with pytest.raises(tgls.UserError, match="no critic here"):
        tgls.load(root / MODEL, threshold=0.5)


def test_a_plugins_code_and_its_helpers_reach_the_fingerprints(root):
    def fingerprints():
        assert main(["fingerprint", "code"]) == 0
        return {path.name: path.read_text() for path in Path("code").iterdir()}

    def changed_by(file, text):
        before = fingerprints()
        with (root / file).open("a") as source:
            source.write(text)
        return {stage for stage, value in fingerprints().items() if value != before[stage]}

    (root / "fillers.py").touch()
    users = {"mine", "search_sa", "search_beam", "package", "evaluate"}
    assert changed_by("shorten.py", "# A comment.\n") == set()
    assert changed_by("shorten.py", "import fillers\n") == users
    assert changed_by("fillers.py", "MORE = 1\n") == users


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task": "absent:task"}, "cannot be imported"),
        ({"task": "shorten:tsak"}, "is missing"),
        ({"task": "shorten:FILLER"}, "is not a tgls.Task"),
        ({"plugins.scorers": ["shorten:Brevity"]}, "Name an instance"),
        ({"plugins.guards": ["shorten:FILLER"]}, "has no `allows`"),
        ({"plugins.edits": {"shorten": 1}}, "plugins.edits"),
    ],
)
def test_a_wrong_plugin_is_named_before_any_training(root, changes, message, capsys):
    edit_params(root, changes)
    assert main(["fingerprint", "code"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("guard = (", "Mend line 1 of"),
        ("class G:\n    name, allows = 'numbers', None\nguard = G()", "Rename yours"),
    ],
)
def test_a_plugins_own_faults_are_named(root, code, message, capsys):
    (root / "fillers.py").write_text(code)
    edit_params(root, {"plugins.guards": ["fillers:guard"]})
    assert main(["fingerprint", "code"]) == 2
    assert message in capsys.readouterr().err


def test_a_guard_must_judge_every_pair():
    guard = SimpleNamespace(name="hasty", allows=lambda _: [True])
    with pytest.raises(tgls.UserError, match='"hasty" gave 1 verdicts on 2 pairs'):
        permitted([guard], "a", ["b", "c"], 2)
