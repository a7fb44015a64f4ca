"""The real stages on tiny models: repeatable, resumable, explained and previewed."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import ablation
import pytest
from services import dead_address
from tiny import GENERATOR, edit_params, make_workspace, metrics, positives, train

import tgls
from tgls.cli.main import main
from tgls.config import load_params
from tgls.errors import Unavailable, UserError
from tgls.evaluation.report import build_report
from tgls.models import pretrained, training
from tgls.models.causal import CausalModel
from tgls.models.judge import MeaningJudge
from tgls.models.prompts import PARAPHRASE, RECAST
from tgls.results import Result, Rewrite
from tgls.runtime.files import read_records
from tgls.settings import Pretrained
from tgls.stages.algorithm import STAGES
from tgls.stages.trial import run_trial
from tgls.store.layout import (
    CHECKPOINTS,
    MODEL,
    REFERENCES,
    REWRITES,
    VALIDATION,
)
from tgls.store.manifest import model_id, read_manifest
from tgls.store.prepared import write_validation
from tgls.store.starter import attempts_of
from tgls.text.pair import Example


@pytest.fixture
def root(paraphraser, tmp_path, monkeypatch):
    copy = shutil.copytree(paraphraser, tmp_path / "copy")
    monkeypatch.chdir(copy)
    return copy


class Steps:
    """Counts the steps of training, and stops the run before the one numbered `limit`."""

    def __init__(self, monkeypatch):
        self.taken, self.limit, self._real = 0, None, training._backward
        monkeypatch.setattr(training, "_backward", self)
        monkeypatch.setenv("TGLS_CHECKPOINT_SECONDS", "0")

    def __call__(self, *arguments):
        if self.taken == self.limit:
            raise KeyboardInterrupt
        self.taken += 1
        return self._real(*arguments)

    def interrupt(self, root, stage, after):
        self.limit = self.taken + after
        with pytest.raises(KeyboardInterrupt):
            train(root, [stage])
        self.limit = None


@pytest.mark.parametrize(
    ("workspace", "profile", "tuning"),
    [("paraphraser", "quick", (2, 1)), ("papers_paraphraser", "paper", (2, 2))],
)
def test_a_run_stopped_in_each_training_repeats_no_step_and_gives_the_same_model(
    workspace, profile, tuning, request, tiny_models, tmp_path, monkeypatch
):
    unbroken = request.getfixturevalue(workspace)
    root, steps = make_workspace(tmp_path, tiny_models, profile=profile), Steps(monkeypatch)
    for stage in STAGES:
        for after in {"finetune_lm": tuning, "train_ce": (1, 1)}.get(stage, ()):
            steps.interrupt(root, stage, after)
        train(root, [stage])
    counts = [metrics(root, name) for name in ("finetune_lm", "train_ce", "train_mm-r1")]
    assert steps.taken == sum(n for own in counts for k, n in own.items() if k.endswith("steps"))
    assert (root / REFERENCES).read_bytes() == (unbroken / REFERENCES).read_bytes()
    assert model_id(root / MODEL) == model_id(unbroken / MODEL)
    assert metrics(root, "train_ce") == metrics(unbroken, "train_ce")
    assert list((root / CHECKPOINTS).iterdir()) == []


@pytest.mark.parametrize("mishap", ["settings", "data", "damage"])
def test_a_stale_or_damaged_checkpoint_is_not_resumed(root, monkeypatch, mishap):
    steps = Steps(monkeypatch)
    steps.interrupt(root, "train_ce", 3)
    if mishap == "settings":
        edit_params(root, {"train_ce.learning_rate": 0.001})
    elif mishap == "data":
        (root / REFERENCES).write_text(
            "".join((root / REFERENCES).read_text().splitlines(True)[:-1])
        )
    else:
        (file,) = (root / CHECKPOINTS).glob("*/*")
        file.write_bytes(file.read_bytes()[:-100])
    train(root, ["train_ce"])
    assert steps.taken == 3 + metrics(root, "train_ce")["steps"]


def test_a_checkpoint_outlives_new_rows_and_other_stages_settings(root, monkeypatch):
    steps = Steps(monkeypatch)
    steps.interrupt(root, "train_ce", 3)
    edit_params(root, {"gate.max_loss": 7})
    train(root, ["prepare", "train_ce"])
    assert steps.taken == metrics(root, "train_ce")["steps"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_named_and_a_rerun_recovers(root, paraphraser, capsys):
    (root / REFERENCES).unlink()
    (root / REFERENCES).with_name(f".{REFERENCES.name}.{os.getpid()}.partial").symlink_to(
        "/dev/full"
    )
    assert main(["stage", "search_sa"]) == 2
    assert "error: The disk is full" in capsys.readouterr().err
    assert not (root / REFERENCES).exists()
    assert main(["stage", "search_sa"]) == 0
    assert positives(root) == positives(paraphraser)


def test_a_damaged_model_is_named_and_a_rerun_recovers(root, capsys):
    weights = root / MODEL / "generator/model.bin"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    assert main(["rewrite", str(MODEL), "data/corpus.txt"]) == 2
    assert "generator/model.bin has changed" in capsys.readouterr().err
    (root / "rows.csv").write_text("source,rewrite\nHow do I pay?,How can I pay?\n")
    assert main(["verify", "rows.csv", "--model", str(MODEL)]) == 2
    assert "generator/model.bin has changed" in capsys.readouterr().err
    train(root, ["package"])
    (root / "one.txt").write_text("How do I pay?\n")
    assert main(["rewrite", str(MODEL), "one.txt"]) == 0


def test_a_model_for_another_job_is_refused(tiny_masked, cpu):
    with pytest.raises(UserError, match="lacks the weights classifier"):
        MeaningJudge(tiny_masked, cpu)


def test_a_failed_download_may_be_tried_again(tmp_path, monkeypatch):
    real = pretrained.snapshot_download
    with dead_address() as address, pytest.raises(Unavailable, match="connect to the network"):
        monkeypatch.setattr(
            pretrained,
            "snapshot_download",
            lambda *a, **k: real(*a, **k, endpoint=address, cache_dir=tmp_path),
        )
        pretrained.locate(Pretrained(name="some/model", revision="main"))


def test_a_download_that_broke_off_is_finished_and_a_damaged_one_is_named(
    tiny_causal, tmp_path, cpu, monkeypatch
):
    folder = tmp_path / "models--some--model/snapshots/main"
    shutil.copytree(tiny_causal, folder, ignore=shutil.ignore_patterns("*.safetensors"))

    def download(*_, local_files_only, **__):
        if not local_files_only:
            shutil.copy(tiny_causal / "model.safetensors", folder)
        return folder

    monkeypatch.setattr(pretrained, "snapshot_download", download)
    found = pretrained.locate(Pretrained(name="some/model", revision="main"))
    assert CausalModel(found, cpu)
    (found / "model.safetensors").write_bytes(b"")
    with pytest.raises(UserError, match=r"Delete .*models--some--model, and run"):
        CausalModel(found, cpu)


def package_with(root, outputs, monkeypatch):
    """Packages generators that give these outputs in turn, and returns the metrics and the id."""
    turns = iter([Result("", (Rewrite(text, 0.0),))] for text in outputs)
    monkeypatch.setattr("tgls.stages.package.rewrite_all", lambda *_: next(turns))
    found = metrics(train(root, ["package"]), "package")
    return found, model_id(root / MODEL)


@pytest.mark.parametrize(
    ("workspace", "measure", "references"),
    [("paraphraser", "objective", ()), ("papers_paraphraser", "gain", ("Where do I settle it?",))],
)
def test_the_round_that_rewrites_better_is_shipped(
    workspace, measure, references, request, tmp_path, monkeypatch
):
    root = shutil.copytree(request.getfixturevalue(workspace), tmp_path / "copy")
    source, better = "How can I pay the bill?", "Where do I settle it?"
    write_validation(root / VALIDATION, [Example(source, references)])
    early, first = package_with(root, [better, source], monkeypatch)
    late, second = package_with(root, [source, better], monkeypatch)
    assert (early["best_round"], late["best_round"]) == (0, 1)
    assert early[f"{measure}_ce"] == late[f"{measure}_r1"] > late[f"{measure}_ce"]
    edit_params(root, {"rounds": {}})
    assert model_id(train(root, ["package"]) / MODEL) == first != second


def test_a_validation_sentence_that_is_too_long_to_score_is_passed_over(root):
    sources = ["How do I rename a folder?", "word " * 3000]
    write_validation(VALIDATION, [Example(source, ()) for source in sources])
    assert -10 < metrics(train(root, ["package"]), "package")["objective_ce"] < 0


def test_evaluate_scores_the_starter_on_the_same_sentences(paraphraser, papers_paraphraser):
    rows = list(read_records(paraphraser / REWRITES, "tgls-rewrites"))
    assert any(row["starter"] != row["source"] for row in rows)
    found = metrics(paraphraser, "evaluate")
    assert found["guard_violations"] == found["starter"]["guard_violations"] == 0
    assert "starter" not in metrics(papers_paraphraser, "evaluate")


def test_explain_gives_the_steps_whose_scores_add_up_to_the_objective(root, capsys):
    source, (best, *_) = next(row for row in positives(root) if row[1])
    assert main(["explain", source.upper(), "--json"]) == 0
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert (steps[0]["edit"], steps[0]["text"], steps[-1]["text"]) == ("source", source, best)
    assert steps[-1]["objective"] > steps[0]["objective"]
    for step in steps:
        assert sum(step["scores"].values()) == pytest.approx(step["objective"], abs=1e-4)
    assert main(["explain", f"{source[:-1]} or not?"]) == 2
    assert f"such as:\n  {source}" in capsys.readouterr().err


@pytest.mark.parametrize("workspace", ["paraphraser", "formaliser", "papers_paraphraser"])
def test_the_trial_projects_each_stage_by_its_budget_and_leaves_the_workspace(
    workspace, request, tmp_path, monkeypatch
):
    monkeypatch.chdir(
        root := shutil.copytree(request.getfixturevalue(workspace), tmp_path / "copy")
    )
    edit_params(root, {"rounds": {"r1": "ce", "r2": "r1"}, "train_ce.epochs": 100_000})
    before = sorted(root.rglob("*"))
    trial = run_trial(load_params(root / "params.yaml"), tmp_path / "trial", print)
    rounds = {f"{stage}@{name}" for stage in ("search_beam", "train_mm") for name in ("r1", "r2")}
    assert set(trial.seconds) == {*STAGES, *rounds} - {"search_beam", "train_mm"}
    assert max(trial.seconds, key=trial.seconds.get) == "train_ce"
    assert any(source != rewrite for source, rewrite in trial.samples)
    assert sorted(root.rglob("*")) == before


def test_a_student_is_served_with_the_beams_that_the_settings_name(root):
    student = {"name": str(GENERATOR), "revision": None, "examples": 32}
    before = model_id(MODEL)
    edit_params(root, {"student": student, "rounds": {}})
    assert model_id(train(root, ["train_ce", "package"]) / MODEL) != before
    edit_params(root, {"beams": [1, 3]})
    attempts = read_manifest(train(root, ["package"]) / MODEL).attempts
    assert [(one.prompt, one.beams) for one in attempts["free"]] == [
        (PARAPHRASE, 1),
        (RECAST, 3),
    ]
    assert attempts["close"] == attempts_of("paraphrase")["close"]


def test_the_ablation_table_has_a_row_for_each_system(papers_paraphraser, tmp_path):
    root = shutil.copytree(papers_paraphraser, tmp_path / "copy")
    kept, held_out = "How do I log out?", "How do I reset my router?"
    write_validation(root / VALIDATION, [Example(held_out, ("How can I reset my router?",))])
    (root / "pairs.tsv").write_text(f"source\treference\n{kept}\tHow can I log out?\n")
    loss = {"energy": "summed_logits", "cross_entropy_weight": "0"}
    _, _, copy, *rows = ablation.table(root, loss=loss, pairs=root / "pairs.tsv")
    names = ["SA", "SA+CE", "SA+CE+SA", "SA+CE+SA+CE", "SA+CE+SA+MM", "another", "human"]
    assert [row.split()[1] for row in rows] == names
    assert "0.00 [0.00, 0.00]" in copy


def test_references_decide_the_quality_of_close_wording_alone(paraphraser, cpu):
    examples = [Example("How do I pay?", ("How can I pay?",))]
    settings = load_params(paraphraser / "params.yaml").evaluate
    report = partial(build_report, paraphraser / MODEL, examples, ["How can I pay?"], settings, cpu)
    assert (report().quality_name, report(wording="close").quality_name) == ("safe change", "iBLEU")


def test_a_share_of_all_is_not_reported_as_certain(paraphraser, cpu):
    examples = [Example(f"How do I pay {number}?", ()) for number in range(17)]
    outputs = [example.source.replace(" do ", " can ") for example in examples]
    settings = load_params(paraphraser / "params.yaml").evaluate
    found = build_report(paraphraser / MODEL, examples, outputs, settings, cpu).to_json()
    assert found["changed"]["low"] == pytest.approx(0.025 ** (1 / 17), abs=1e-3)
    assert found["unchanged_share"]["high"] == pytest.approx(1 - 0.025 ** (1 / 17), abs=1e-3)


def test_a_close_model_refuses_free_wording_and_names_the_remedy(papers_paraphraser):
    with pytest.raises(tgls.UserError, match="`wording: free` in params"):
        tgls.load(papers_paraphraser / MODEL).rewrite(["Can I pay?"], wording="free")


def test_check_says_which_pairs_would_never_come_back(tiny_models, tmp_path, capsys):
    root = make_workspace(tmp_path, tiny_models, changes={"data.pairs": "data/own.tsv"})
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
