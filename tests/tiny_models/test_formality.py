"""The formality task through every real stage, on tiny models."""

import json
import shutil
from math import exp
from statistics import fmean

import pytest
from tiny import EXAMPLES, edit_params, make_workspace, metrics, train

import tgls
from tgls.cli.main import main
from tgls.method.style import learn_style
from tgls.models.adapting import Tuner
from tgls.models.formality import FormalityModel
from tgls.models.training import Run
from tgls.store.layout import MINED, MODEL, REFERENCES
from tgls.store.mined import read_style
from tgls.store.outcomes import read_outcomes

FORMAL = (EXAMPLES / "formality/formal.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def papers_formaliser(tmp_path_factory, tiny_models):
    changes = {"guards.critic": str(tiny_models["critic"]), "search_sa.sentences": 16}
    root = tmp_path_factory.mktemp("paper")
    return train(make_workspace(root, tiny_models, "formality", changes, "paper"))


def test_for_the_papers_generator_tidied_text_is_a_candidate_and_must_pass_the_critic(
    papers_formaliser,
):
    chat = ["i dunno lol, u should just ask her"]
    (lenient,), (strict,) = (
        tgls.load(papers_formaliser / MODEL, threshold=t).rewrite(chat, 9) for t in (0, 1)
    )
    assert "I do not know. You should ask her." in [rewrite.text for rewrite in lenient.rewrites]
    assert (strict.status, strict.refused_by) == ("unchanged", "critic")


def test_the_scorer_learns_style_with_masked_words(tiny_masked, tmp_path, quick, cpu):
    labelled = [pair for text in FORMAL[:80] for pair in ((text, 1.0), (f"lol {text}!!!", 0.0))]
    settings = quick.train_ce.model_copy(update={"epochs": 6, "learning_rate": 0.001})
    adapt = Tuner(tmp_path, Run("test", tmp_path / "checkpoints", "fp32", 0, cpu))
    masked = quick.models.masked.model_copy(update={"name": str(tiny_masked)})
    params = quick.model_copy(update={"models": quick.models.model_copy(update={"masked": masked})})
    learn_style(adapt, labelled, params, settings, mask=True)
    model = FormalityModel.load(tmp_path / "masked", cpu, "fp32")
    unseen = FORMAL[80:]
    casual = model.log_probabilities([f"lol {text}!!!" for text in unseen])
    assert fmean(map(exp, model.log_probabilities(unseen))) > 0.7 > 0.3 > fmean(map(exp, casual))


def test_judges_and_scorers_learn_from_different_sentences(tiny_models, tmp_path, monkeypatch):
    seen = {}
    real = Tuner.causal

    def noting(self, base, sentences, *rest):
        seen[self.run.label] = set(sentences)
        return real(self, base, sentences, *rest)

    monkeypatch.setattr(Tuner, "causal", noting)
    root = make_workspace(tmp_path, tiny_models, "formality")
    train(root, ["prepare", "finetune_lm", "train_judges"])
    assert set() < seen["train_judges"] <= set(FORMAL) - seen["finetune_lm"]
    assert set() < seen["finetune_lm"] <= set(FORMAL)
    assert metrics(root, "train_judges")["held_out_sentences"] == 10


def test_evaluate_gives_table_2_beside_copying_and_the_rules(formaliser, tmp_path, capsys):
    rows = ["source\tref0\tref1", "i dont know where u r\tI do not know where you are.\tNo idea."]
    (tmp_path / "test.tsv").write_text("\n".join(rows))
    command = ["evaluate", str(formaliser / MODEL), str(tmp_path / "test.tsv"), "--json"]
    command += ["--params", str(formaliser / "params.yaml")]
    assert main(command) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["rules_corpus_bleu"] == pytest.approx(100)
    assert found["copy_corpus_bleu"] < 30
    assert {"formality", "h_mean", "g_mean", "copy_h_mean", "perplexity"} <= set(found)
    assert found["guard_violations"] == metrics(formaliser, "evaluate")["guard_violations"] == 0
    assert main([*command, "--judges", str(tmp_path)]) == 2


def test_a_denied_term_binds_the_rules_too(papers_formaliser, tmp_path):
    def rewrites(root):
        (result,) = tgls.load(root / MODEL).rewrite(["the tv is broken"], 9)
        return " ".join(rewrite.text for rewrite in result.rewrites)

    root = shutil.copytree(papers_formaliser, tmp_path / "copy")
    assert "television" in rewrites(root)
    edit_params(root, {"guards.denied_terms": ["television"], "rounds": {}})
    assert "television" not in rewrites(train(root, ["package"]))


def test_the_users_rules_are_kept_if_the_corpus_has_their_words(tiny_models, tmp_path):
    root = make_workspace(tmp_path, tiny_models, "formality", {"data.rules": "data/rules.tsv"})
    (root / "data/rules.tsv").write_text("get\tobtain\nzorble\trepair\n")
    assert read_style(train(root, ["prepare", "teach", "mine"]) / MINED)[1] == [("get", "obtain")]


def test_search_moves_by_grafts_and_by_rules(formaliser):
    paths = (outcome["path"] for outcome in read_outcomes(formaliser / REFERENCES))
    assert {edit for path in paths for edit, _, _ in path} == {"start", "Graft", "ApplyRule"}
