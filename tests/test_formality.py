"""The formality task through every real stage, on tiny models."""

import json
import shutil
from math import exp
from statistics import fmean

import pytest
from tiny import EXAMPLES, edit_params, make_workspace, metrics, train

import tgls
from tgls.cli.main import main
from tgls.models.adapting import Adapter
from tgls.store.layout import MODEL
from tgls.store.manifest import read_manifest, write_manifest
from tgls.tasks.formality.classifier import FormalityModel
from tgls.tasks.formality.learning import learn_style

FORMAL = (EXAMPLES / "formality/formal.txt").read_text().splitlines()


def with_threshold(formaliser, folder, threshold):
    manifest = read_manifest(shutil.copytree(formaliser / MODEL, folder))
    settings = manifest.formality.model_copy(update={"already_formal": threshold})
    write_manifest(folder, manifest.model_copy(update={"formality": settings}))
    return tgls.load(folder)


def test_chat_is_made_formal_however_sure_the_classifier_is(formaliser, tmp_path):
    texts = ["i dunno lol, u should just ask her", FORMAL[0], "thx!!"]
    chat, formal, short = with_threshold(formaliser, tmp_path / "model", 0).rewrite(texts)
    assert chat.text == "I do not know. You should ask her."
    assert (formal.text, formal.reason) == (FORMAL[0], "already_formal")
    assert (short.text, short.status) == ("Thank you.", "rewritten")


def test_each_sentence_is_judged_formal_or_not_by_itself(formaliser, tmp_path):
    formal = "The goat has two kids."
    rewriter = with_threshold(formaliser, tmp_path / "model", 0)
    mixed, noisy = rewriter.rewrite([f"I can't. {formal}", f"{formal} LOL"])
    assert (mixed.text, noisy.text) == (f"I cannot. {formal}", formal)


def test_the_generator_leaves_a_wrapped_sentence(formaliser, tmp_path):
    text = "The big code that you sent me does\nnot work on the second machine."
    (result,) = with_threshold(formaliser, tmp_path / "model", 1).rewrite([text])
    assert (result.text, result.reason) == (text, "no_safe_rewrite")


def test_the_scorer_learns_style_with_masked_words(tiny_masked, tmp_path, quick, cpu):
    labelled = [pair for text in FORMAL[:80] for pair in ((text, 1.0), (f"lol {text}!!!", 0.0))]
    settings = quick.train_ce.model_copy(update={"epochs": 6, "learning_rate": 0.001})
    adapt = Adapter("test", tmp_path, tmp_path / "checkpoints", "fp32", 0, cpu)
    masked = quick.models.masked.model_copy(update={"name": str(tiny_masked)})
    params = quick.model_copy(update={"models": quick.models.model_copy(update={"masked": masked})})
    learn_style(adapt, labelled, params, settings, mask=True)
    model = FormalityModel.load(tmp_path / "masked", cpu, "fp32")
    unseen = FORMAL[80:]
    casual = model.log_probabilities([f"lol {text}!!!" for text in unseen])
    assert fmean(map(exp, model.log_probabilities(unseen))) > 0.7 > 0.3 > fmean(map(exp, casual))


def test_judges_and_scorers_learn_from_different_sentences(tiny_models, tmp_path, monkeypatch):
    seen = {}
    real = Adapter.causal

    def noting(self, base, sentences, *rest):
        seen[self.stage] = set(sentences)
        return real(self, base, sentences, *rest)

    monkeypatch.setattr(Adapter, "causal", noting)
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


def test_a_denied_term_binds_the_rules_too(formaliser, tmp_path):
    root = shutil.copytree(formaliser, tmp_path / "copy")
    edit_params(root, {"guards.denied_terms": ["television"]})
    (result,) = tgls.load(train(root, ["package"]) / MODEL).rewrite(["the tv is broken"])
    assert "television" not in result.text
