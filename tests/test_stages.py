"""The real stages on tiny models: repeatable, resumable, explained and previewed."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import ablation
import pytest
import yaml
from services import dead_address
from tiny import CHECKOUT, edit_params, make_workspace, metrics, positives, train

from tgls.cli.main import main
from tgls.config import Pretrained, load_params
from tgls.errors import Unavailable, UserError
from tgls.models import pretrained, training
from tgls.models.entailment import EntailmentModel
from tgls.models.judge import MeaningJudge
from tgls.models.networks import load_network
from tgls.method.searcher import Searcher
from tgls.stages.algorithm import STAGES
from tgls.stages.run import TRAINING_SECTIONS
from tgls.stages.trial import run_trial
from tgls.store.layout import (
    CHECKPOINTS,
    MODEL,
    REFERENCES,
    TRAIN,
    VALIDATION,
)
from tgls.store.manifest import model_id
from tgls.store.prepared import read_train, write_validation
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


def test_a_run_stopped_in_each_training_repeats_no_step_and_gives_the_same_model(
    paraphraser, tiny_models, tmp_path, monkeypatch
):
    root, steps = make_workspace(tmp_path, tiny_models), Steps(monkeypatch)
    for stage in STAGES:
        for after in {"finetune_lm": (2, 2), "train_ce": (1, 3)}.get(stage, ()):
            steps.interrupt(root, stage, after)
        train(root, [stage])
    counts = [metrics(root, name) for name in ("finetune_lm", "train_ce", "train_mm-r1")]
    assert steps.taken == sum(n for own in counts for k, n in own.items() if k.endswith("steps"))
    assert (root / REFERENCES).read_bytes() == (paraphraser / REFERENCES).read_bytes()
    assert model_id(root / MODEL) == model_id(paraphraser / MODEL)
    assert metrics(root, "train_ce") == metrics(paraphraser, "train_ce")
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


@pytest.mark.parametrize("stage", ["finetune_lm", "train_ce", "train_mm", "train_judges"])
def test_a_checkpoint_is_keyed_by_every_setting_that_dvc_follows(stage):
    declared = yaml.safe_load((CHECKOUT / "dvc.yaml").read_text())["stages"][stage]
    sections = {name.partition(".")[0] for name in declared.get("do", declared)["params"]}
    assert sections <= {*TRAINING_SECTIONS, stage}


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
    weights = root / MODEL / "generator/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    assert main(["rewrite", str(MODEL), "data/corpus.txt"]) == 2
    assert "generator/model.safetensors has changed" in capsys.readouterr().err
    (root / "rows.csv").write_text("source,rewrite\nHow do I pay?,How can I pay?\n")
    assert main(["verify", "rows.csv", "--model", str(MODEL)]) == 2
    assert "generator/model.safetensors has changed" in capsys.readouterr().err
    train(root, ["package"])
    (root / "one.txt").write_text("How do I pay?\n")
    assert main(["rewrite", str(MODEL), "one.txt"]) == 0


@pytest.mark.parametrize("judge", [MeaningJudge, partial(EntailmentModel, precision="fp32")])
def test_a_model_for_another_job_is_refused(tiny_masked, cpu, judge):
    with pytest.raises(UserError, match="lacks the weights classifier"):
        judge(tiny_masked, cpu)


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
    assert load_network(found, cpu)
    (found / "model.safetensors").write_bytes(b"")
    with pytest.raises(UserError, match=r"Delete .*models--some--model, and run"):
        load_network(found, cpu)


def test_without_references_the_objective_picks_the_round(root):
    sources = ["How do I rename a folder?", "Can I pause a download?", "word " * 3000]
    write_validation(VALIDATION, [Example(source, ()) for source in sources])
    found = metrics(train(root, ["package"]), "package")
    scores = [found["objective_ce"], found["objective_r1"]]
    assert found["best_round"] == scores.index(max(scores))
    assert -10 < max(scores) < 0


def test_with_references_the_gain_picks_the_round(root):
    write_validation(VALIDATION, [Example("How do I pay?", ("How can I pay?",))])
    found = metrics(train(root, ["package"]), "package")
    gains = [found["gain_ce"], found["gain_r1"]]
    assert found["best_round"] == gains.index(max(gains))


def test_explain_gives_the_steps_whose_scores_add_up_to_the_objective(root, capsys):
    source, (best, *_) = next(row for row in positives(root) if row[1])
    assert main(["explain", source.upper(), "--json"]) == 0
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert (steps[0]["edit"], steps[0]["text"], steps[-1]["text"]) == ("source", source, best)
    assert steps[-1]["objective"] > steps[0]["objective"]
    for step in steps:
        assert sum(step["scores"].values()) == pytest.approx(step["objective"], abs=1e-4)
    assert main(["explain", source + " And why not?"]) == 2
    assert f"such as:\n  {source}" in capsys.readouterr().err


def test_the_trial_projects_each_stage_by_its_budget_and_leaves_the_workspace(root, tmp_path):
    edit_params(root, {"rounds": {"r1": "ce", "r2": "r1"}, "train_ce.epochs": 100_000})
    before = sorted(root.rglob("*"))
    trial = run_trial(load_params(root / "params.yaml"), tmp_path / "trial", print)
    rounds = {f"{stage}@{name}" for stage in ("search_beam", "train_mm") for name in ("r1", "r2")}
    assert set(trial.seconds) == {*STAGES, *rounds} - {"search_beam", "train_mm"}
    assert max(trial.seconds, key=trial.seconds.get) == "train_ce"
    assert any(source != rewrite for source, rewrite in trial.samples)
    assert sorted(root.rglob("*")) == before


@pytest.mark.parametrize("neighbours", [0, 4])
def test_the_ablation_starts_from_neighbours_only_if_stage_1_does(root, monkeypatch, neighbours):
    edit_params(root, {"mine.neighbours": neighbours})
    source, given = read_train(TRAIN)[0], {}
    monkeypatch.setattr(Searcher, "from_sources", lambda _, __, near, ___: given.update(near) or [])
    systems = ablation.systems(load_params(root / "params.yaml"), [], root / "scratch")
    next(system for name, system in systems if name == "SA")([source])
    assert bool(given[source]) == bool(neighbours)


def test_the_ablation_table_has_a_row_for_each_system(root):
    kept, held_out = "How do I log out?", "How do I reset my router?"
    write_validation(VALIDATION, [Example(held_out, ("How can I reset my router?",))])
    (root / "pairs.tsv").write_text(f"source\treference\n{kept}\tHow can I log out?\n")
    _, _, copy, *rows = ablation.table(root, root / "pairs.tsv")
    names = ["SA", "SA+CE", "SA+CE+SA", "SA+CE+SA+CE", "SA+CE+SA+MM", "1"]
    assert [row.split()[1] for row in rows] == names
    assert "0.00 [0.00, 0.00]" in copy
