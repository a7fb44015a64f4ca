"""Free wording's models against transformers' own, and its stages on tiny models."""

import json
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from tiny import edit_params, make_workspace, metrics, positives, save_model, train
from tokenizers import Tokenizer
from transformers import (
    BertConfig,
    BertForMaskedLM,
    BertModel,
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
)

import tgls
from tgls.cli.main import main
from tgls.config import load_params
from tgls.evaluation.report import build_report
from tgls.models.causal import CausalModel
from tgls.models.entailment import EntailmentModel
from tgls.models.language_losses import make_lesson
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.ops.registry.origin import free_settings_changed
from tgls.profiles import load_profile, profile_text
from tgls.stages import teach
from tgls.stages.lessons import rehearsal_lessons
from tgls.store.layout import MODEL
from tgls.tasks.untrained import pretrained_searcher
from tgls.text.pair import Example
from tgls.text.prompt import Reply

SIZE = {
    "vocab_size": 600,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.3,
}
VERSION_3 = {
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "position_buckets": 16,
    "norm_rel_ebd": "layer_norm",
    "pooler_hidden_size": 32,
    "id2label": dict(enumerate(["contradiction", "entailment", "neutral"])),
}


@pytest.fixture(scope="module")
def tokenizer(tiny_masked):
    return Tokenizer.from_file(str(tiny_masked / "tokenizer.json"))


@pytest.fixture(scope="module")
def tiny_judge(tmp_path_factory, tokenizer):
    torch.manual_seed(0)
    model = DebertaV2ForSequenceClassification(DebertaV2Config(**SIZE, **VERSION_3)).eval()
    save_model(model, tokenizer, folder := tmp_path_factory.mktemp("judge"))
    return model, folder


def test_the_packed_deberta_gives_what_transformers_gives(tiny_judge, tokenizer, questions, cpu):
    model, folder = tiny_judge
    pairs = [("Hi", "Ho"), *zip(questions[:6], questions[6:12], strict=True)]
    pairs.append((" ".join(questions[:9]), questions[9]))  # beyond the last bucket's start
    expected = [
        model(torch.tensor([tokenizer.encode(*pair).ids])).logits.softmax(1)[0, 1].item()
        for pair in pairs
    ]
    assert max(expected) - min(expected) > 0.05
    found = EntailmentModel(folder, cpu, "fp32").probabilities(pairs)
    assert found == pytest.approx(expected, abs=1e-4)


def test_an_older_deberta_is_refused(tokenizer, tmp_path, cpu):
    config = DebertaV2Config(**SIZE, **VERSION_3 | {"position_biased_input": True})
    save_model(DebertaV2ForSequenceClassification(config), tokenizer, tmp_path)
    with pytest.raises(tgls.UserError, match="not of version 3"):
        EntailmentModel(tmp_path, cpu, "fp32")


@pytest.mark.parametrize("kind", [BertModel, BertForMaskedLM])
def test_the_packed_encoder_gives_the_mean_that_transformers_gives(
    kind, tokenizer, questions, tmp_path, cpu
):
    save_model(model := kind(BertConfig(**SIZE)).eval(), tokenizer, tmp_path)
    found = SentenceEncoder(tmp_path, cpu, "fp32").features(questions[:5])
    for text, features in zip(questions, found, strict=False):
        mean = (
            model.base_model(torch.tensor([tokenizer.encode(text).ids]))
            .last_hidden_state[0]
            .mean(0)
        )
        assert torch.allclose(features.sentence, mean / mean.norm(), atol=1e-4)


def free_workspace(root, tiny_models, tiny_judge, own=None):
    judge = {"name": str(tiny_judge[1]), "revision": None}
    changes = {
        "models.entailment": judge,
        "free.judge": judge,
        "free.encoder": "tfidf",
        "guards.rules": ["spans", "numbers"],  # The tiny tokenizer knows hardly an ordinary word.
        "free.mine.min_similarity": 0.4,
        "free.mine.min_entailment": 0,
        "free.objective.min_meaning": 0,
    }
    changes |= own or {}
    return make_workspace(root, tiny_models, changes=changes, profile=profile_text("cpu"))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny_models, tiny_judge):
    return train(free_workspace(tmp_path_factory.mktemp("free"), tiny_models, tiny_judge))


def test_free_wording_is_trained_on_the_gpu(tmp_path, tiny_models, tiny_judge, tokenizer, gpu):
    save_model(BertModel(BertConfig(**SIZE)), tokenizer, encoder := tmp_path / "encoder")
    own = {"free.encoder": {"name": str(encoder), "revision": None}, "search_sa.sentences": 16}
    root = train(free_workspace(tmp_path, tiny_models, tiny_judge, own))
    assert metrics(root, "mine")["paraphrase_pairs"] > 0


def test_every_stage_runs_with_tfidf_for_an_encoder(workspace):
    assert metrics(workspace, "mine")["paraphrase_pairs"] > 0
    assert metrics(workspace, "evaluate")["guard_violations"] == 0
    assert tgls.load(workspace / MODEL).rewrite(["Can I pay $5?"])[0].text.count("$5") == 1


def test_stage_2_rehearses_close_wording_under_its_own_prompt(tiny_causal, cpu):
    lm, close = CausalModel(tiny_causal, cpu), [("How do I?", ["How can I?"])]
    assert rehearsal_lessons(lm, close, 0) == [make_lesson(lm, *close[0], free=False)]


def test_a_free_setting_makes_stale_only_the_stages_that_read_it(workspace, tmp_path, monkeypatch):
    def hashes(changes):
        edit_params(tmp_path, changes)
        assert main(["fingerprint", "code"]) == 0
        return {path.name: path.read_text() for path in (tmp_path / "code").iterdir()}

    def changed_by(changes):
        before, after = hashes({}), hashes(changes)
        return {stage for stage in before if before[stage] != after[stage]}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text((workspace / "params.yaml").read_text())
    judging = {"search_sa", "search_beam", "package"}
    assert changed_by({"free.objective.rewording": 9}) == judging
    assert changed_by({"free.lessons.disguised": 0.9}) == {"train_ce"}
    assert changed_by({"teacher.sentences": 5}) == {"teach"}
    assert changed_by({"wording": "close"}) == judging | {"teach", "mine", "train_ce", "train_mm"}


def test_a_model_is_stale_once_a_free_setting_differs_from_its_fingerprints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for change in ({"wording": "close"}, {"free.objective.min_meaning": 0.3}):
        (tmp_path / "params.yaml").write_text(profile_text("cpu"))
        assert main(["fingerprint", "code"]) == 0
        assert not free_settings_changed(tmp_path)
        edit_params(tmp_path, change)
        assert free_settings_changed(tmp_path)


def test_search_takes_word_edits_when_free_settings_have_none(workspace, cpu):
    searcher = pretrained_searcher(load_params(workspace / "params.yaml"), cpu)
    assert searcher.from_sources(["How can I pay my bill?"], {}, 1)[0].proposed > 0


def test_references_decide_the_quality_of_close_wording_alone(workspace, cpu):
    examples = [Example("How do I pay?", ("How can I pay?",))]
    settings = load_params(workspace / "params.yaml").evaluate
    report = partial(build_report, workspace / MODEL, examples, ["How can I pay?"], settings, cpu)
    assert (report().quality_name, report(wording="close").quality_name) == ("safe change", "iBLEU")


def test_a_share_of_all_is_not_reported_as_certain(workspace, cpu):
    examples = [Example(f"How do I pay {number}?", ()) for number in range(17)]
    outputs = [example.source.replace(" do ", " can ") for example in examples]
    settings = load_params(workspace / "params.yaml").evaluate
    found = build_report(workspace / MODEL, examples, outputs, settings, cpu).to_json()
    assert found["changed"]["low"] == pytest.approx(0.025 ** (1 / 17), abs=1e-3)
    assert found["unchanged_share"]["high"] == pytest.approx(1 - 0.025 ** (1 / 17), abs=1e-3)


def test_a_close_model_refuses_free_wording_and_names_the_remedy(paraphraser):
    with pytest.raises(tgls.UserError, match="`wording: free` in params"):
        tgls.load(paraphraser / MODEL).rewrite(["Can I pay?"], wording="free")


def test_check_says_which_pairs_would_never_come_back(tiny_models, tmp_path, capsys):
    root = make_workspace(tmp_path, tiny_models, profile=profile_text("cpu"))
    edit_params(
        root, {"data.pairs": "data/own.tsv", "models.entailment": {"name": "a", "revision": "b"}}
    )
    rows = [
        "source\treference",
        "How do I end my lease?\tHow can I quit my tenancy?",
        "Can I pay $5 now?\tCan I pay $6 now?",
        "Hi\tHello",
    ]
    (root / "data/own.tsv").write_text("\n".join(rows))

    def checked():
        assert main(["check", "--workspace", str(root), "--json"]) == 0
        pairs = json.loads(capsys.readouterr().out)["pairs"]
        return pairs["reasons"], [
            set(pair["by"]) & {"spans", "content"} for pair in pairs["blocked"]
        ]

    assert checked() == ({"too_short": 1}, [{"spans"}])
    edit_params(root, {"wording": "close"})
    assert checked() == ({"too_short": 1}, [{"content"}, {"spans", "content"}])


def with_teacher(root, tiny_models, judge, task, replies, monkeypatch):
    """Trains in free wording, with a teacher that says `replies(sentence)` and a lax judge."""
    judge = {"name": str(judge), "revision": None}
    changes = {
        "models.entailment": judge,
        "free.judge": judge,
        "free.encoder": "tfidf",
        "free.mine.min_entailment": 0,
        "free.objective.min_meaning": 0,
        "free.objective.rewording": 50,
        "guards.rules": ["spans", "numbers"],
        "teacher.proposals": 2,
        "rounds": {"r1": "ce"},
        "train_judges": load_profile("quick", task, "close").model_dump()["train_judges"],
    }

    def answer(wanted):
        return (Reply(s, n, text) for s in wanted for n, text in enumerate(replies(s)))

    monkeypatch.setattr(teach, "load_teacher", lambda *_: SimpleNamespace(replies=answer))
    profile = profile_text("cpu", task, small=True)
    return train(make_workspace(root, tiny_models, task, changes, profile))


@pytest.mark.parametrize("task", ["paraphrase", "formality"])
def test_search_takes_a_teachers_proposals_but_for_those_that_break_a_fact(
    task, tiny_models, tiny_judge, tmp_path, monkeypatch
):
    def replies(sentence):
        rest = " ".join(sentence.split()[:-3])
        return f"{rest} parcel ticket{sentence[-1]}", f"{rest} 77 parcels{sentence[-1]}"

    root = with_teacher(tmp_path, tiny_models, tiny_judge[1], task, replies, monkeypatch)
    learned = [text for _, own in positives(root) for text in own]
    assert sum("parcel ticket" in text for text in learned) >= 20
    assert not any("77" in text for text in learned)
    rewriter = tgls.load(root / MODEL)
    for wording in ("free", "close"):
        (result,) = rewriter.rewrite(["can u refund $5"], wording=wording)
        assert "$5" in result.text
        assert task == "paraphrase" or result.text != result.source
