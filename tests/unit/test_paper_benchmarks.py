"""The settings and refusals of the paper's two benchmarks."""

import gyafc
import pytest
import quora
from workspace_params import change_params, train_paper

from tgls.config import load_params
from tgls.profiles import profile_text

ALIKE = [
    "How do I return a damaged garden chair?",
    "How do I return a damaged garden chair quickly?",
    "How do I return 2 damaged garden chair?",
]


@pytest.mark.parametrize(("run", "task"), [(quora, "paraphrase"), (gyafc, "formality")])
def test_its_settings_are_valid_and_name_no_model_that_saw_labelled_pairs(tmp_path, run, task):
    (path := tmp_path / "params.yaml").write_text(profile_text("paper", task))
    change_params(path, run.CHANGES)
    params = load_params(path)
    assert params.train_ce.learning_rate == run.CHANGES["train_ce.learning_rate"]
    assert params.paper
    assert params.teacher is params.data.pairs is params.guards.critic is None


def test_a_workspace_of_another_method_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text(text := profile_text("cpu"))
    with pytest.raises(SystemExit, match="not made by this benchmark"):
        train_paper(tmp_path, [], quora.CHANGES)
    assert (tmp_path / "params.yaml").read_text() == text


def test_a_test_question_in_the_corpus_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "train.txt").write_text("\n".join(ALIKE[1:]))
    (tmp_path / "test.tsv").write_text(f"source\treference\n{ALIKE[0]}\t{ALIKE[1]}\n")
    monkeypatch.setattr("sys.argv", ["quora.py", str(tmp_path), str(tmp_path / "new")])
    with pytest.raises(SystemExit):
        quora.main()
    assert "holds 1 of the test's questions" in capsys.readouterr().err
