"""The platform benchmark, with tiny models. They are too weak to learn the good rewrite."""

import shutil
from contextlib import chdir

import platform_trial
import torch
from conftest import program
from dvc.repo import Repo
from tiny import edit_params, save_model, train
from tokenizers import Tokenizer
from transformers import RobertaConfig, RobertaForSequenceClassification

from tgls.cli.main import main
from tgls.ops.workspace import git
from tgls.ops.workspace.create import create_workspace


def tiny_judge(masked, folder):
    torch.manual_seed(0)
    labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
    config = RobertaConfig.from_pretrained(masked, id2label=labels)
    config.label2id = {label: number for number, label in labels.items()}
    tokenizer = Tokenizer.from_file(str(masked / "tokenizer.json"))
    save_model(RobertaForSequenceClassification(config), tokenizer, folder)
    return {"name": str(folder), "revision": None}


def test_a_worker_trains_from_a_clone_and_feedback_reaches_the_server(
    formaliser, tiny_masked, tmp_path, rclone
):
    program("postgres")
    root, gate = tmp_path / "team", tmp_path / "gate.txt"
    gate.write_text("i cant find the lift\nu need a ticket for that\n")
    data = {f"data/{file.name}": file for file in [*(formaliser / "data").iterdir(), gate]}
    create_workspace(root, (formaliser / "params.yaml").read_text(), data)
    for name in ("artifacts", "metrics", "plots"):
        shutil.copytree(formaliser / name, root / name)
    shutil.rmtree(root / "artifacts/generators/r1")
    limits = {
        "gate.min_meaning_kept": 0,
        "gate.min_changed": 0,
        "gate.min_reworded": 0,
        "gate.max_loss": 100,
    }
    judge = {"evaluate.judge": tiny_judge(tiny_masked, tmp_path / "judge")}
    edit_params(root, limits | judge | {"data.gate": "data/gate.txt", "rounds": {}})
    train(root, ["prepare", "package"])
    with chdir(root), Repo(str(root)) as repo:
        assert main(["fingerprint", "code"]) == 0
        repo.commit(force=True)
    git.commit(root, ["."], "Train")

    source = "i dont know what u mean"
    found = platform_trial.trial(root, tmp_path / "platform", source, "I do not follow you.")
    assert found["second run"]["message"].endswith("version 2 is the champion.")
    assert any(line.startswith("train_ce: 0/") for line in found["second run"]["log"])
    assert found["bad"] in found["before"] and found["bad"] not in found["after"]
    assert found["rolled back"] == found["before"]
    assert (found["pruned"]["deleted"], found["models on S3"]) == ([2], 1)
    assert git.head(tmp_path / "platform/origin.git") != git.head(root)  # The worker has pushed.
