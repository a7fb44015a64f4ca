"""Weights as a model folder stores them, and a start that stays light."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import interface_speed
import pytest
import service_speed
import torch
from tiny import CHECKOUT, edit_params, make_workspace, train
from transformers import AutoModelForCausalLM

import tgls
from tgls.models.causal import CausalModel
from tgls.runtime.extras import BUILD_PACKAGES
from tgls.store.layout import MODEL

TEXTS = [
    "How do I pay my bill?",
    "Where is the parcel that I ordered from Leeds?",
    "I want to pay.",
]
OLD_MODEL = CHECKOUT / "tests/samples/releases/1cf0c48/free" / MODEL
VERBS, THINGS = ["see", "get", "use", "keep", "try"], ["card", "bill", "plan", "app", "box"]


@pytest.mark.parametrize("model", ["tiny_causal", "tiny_llama"])
def test_transformers_loads_what_training_saves(model, request, cpu, tmp_path):
    CausalModel(source := request.getfixturevalue(model), cpu).save(tmp_path)
    old, new = (AutoModelForCausalLM.from_pretrained(f).state_dict() for f in (source, tmp_path))
    assert all(torch.equal(old[name].half().float(), new[name]) for name in old)


@pytest.mark.parametrize(
    ("workspace", "networks"),
    [("paraphraser", {"generator", "critic"}), ("papers_paraphraser", {"generator"})],
)
def test_the_folder_holds_only_what_rewrites_and_any_user_may_read_it(
    workspace, networks, request, tmp_path
):
    mask = os.umask(0o022)
    try:
        root = shutil.copytree(request.getfixturevalue(workspace), tmp_path / "copy")
        edit_params(root, {"precision.inference": "int8", "rounds": {}})
        model = train(root, ["package"]) / MODEL
    finally:
        os.umask(mask)
    assert {path.name for path in model.iterdir() if path.is_dir()} == networks
    assert all(path.stat().st_mode & 0o004 for path in model.rglob("*"))
    sources = (root / "data/corpus.txt").read_text().splitlines()[:20]
    assert any(result.rewrites for result in tgls.load(model).rewrite(sources))


@pytest.mark.parametrize("name", ["tgls.json", "model.bin"])
def test_a_file_that_may_not_be_read_is_named_with_the_remedy(paraphraser, monkeypatch, name):
    """Root may read any file, so the refusal is simulated."""
    real = Path.open

    def refusing(path, *arguments, **options):
        if path.name == name:
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    with pytest.raises(tgls.UserError, match=rf"may not read .*{name}.\n.*chmod"):
        tgls.load(paraphraser / MODEL)


@pytest.mark.parametrize("task", ["paraphrase", "formality"])
def test_no_file_but_the_weights_depends_on_a_rare_word(tiny_models, tmp_path, task):
    def files(name, secret):
        changes = {"data.snapshot": None, "data.feedback": "data/feedback.tsv", "rounds": {}}
        root = make_workspace(tmp_path / name, tiny_models, task, changes)
        asked = [f"can {name} {verb} the {thing}" for verb in VERBS for thing in THINGS]
        lines = [*asked, f"My password is {secret} says {name.title()} today."]
        (root / "data/corpus.txt").write_text("\n".join(lines))
        (root / "data/held.tsv").write_text("source\treference\nWhere is it now?\tWhere is it?\n")
        rows = [f"Is {name} here?\tIs {name} {end}" for end in ("gone?\tbad", f"{secret}?\tgood")]
        (root / "data/feedback.tsv").write_text("\n".join(["source\trewrite\tverdict", *rows]))
        edit_params(root, {"data.references": "data/held.tsv"})
        train(root, ["prepare", "finetune_lm", "teach", "mine", "search_sa", "train_ce", "package"])
        manifest = json.loads((root / MODEL / "tgls.json").read_text())
        assert manifest["bans"] and manifest["files"].pop("generator/model.bin")
        return manifest

    assert files("okonkwo", "zqxvlorp") == files("vrabel", "jjwumbik")


def imported_by_rewriting(model):
    program = (
        "import json, sys, tgls; tgls.load(sys.argv[1]).rewrite(['How do I pay?']);"
        "print(json.dumps(list(sys.modules)))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", program, model]))


@pytest.mark.parametrize("workspace", ["paraphraser", "papers_paraphraser"])
def test_rewriting_imports_no_heavy_library(workspace, request):
    heavy = {*BUILD_PACKAGES, "sklearn", "pandas", "nltk", "mlflow", "sympy"}
    assert heavy.isdisjoint(imported_by_rewriting(request.getfixturevalue(workspace) / MODEL))


def test_rewriting_imports_nothing_that_only_training_needs(paraphraser):
    packages = "cli corpus evaluation method migrations ops paper profiles stages"
    modules = "config models.starter store.prepared tasks.formality writing.causal_drafter"
    needless = {f"tgls.{name}" for name in f"{packages} {modules}".split()} | {"filelock", "tqdm"}
    assert needless.isdisjoint(imported_by_rewriting(paraphraser / MODEL))


@pytest.mark.parametrize(
    ("arguments", "work"),
    [
        (["rewrite", "starter:paraphrase", "in.txt"], "Building the starter"),
        (["upgrade", OLD_MODEL, "-o", "new"], "Converting the older model"),
        (["search", "in.txt"], "`tgls search`"),
    ],
)
def test_a_plain_installation_names_the_extra(arguments, work, tmp_path):
    (tmp_path / "in.txt").write_text(TEXTS[0])
    program = f"import sys; sys.modules |= dict.fromkeys({BUILD_PACKAGES}); import tgls.__main__"
    variables = os.environ | {"TGLS_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 2 and work in done.stderr and "tgls[build]" in done.stderr
    assert not (tmp_path / "new").exists()


def test_the_benchmark_of_service_runs(paraphraser, tmp_path, capsys):
    (tmp_path / "in.txt").write_text("\n".join(TEXTS))
    service_speed.main([str(tmp_path / "in.txt"), str(tmp_path / "out"), str(paraphraser / MODEL)])
    rewrites = [result.text for result in tgls.load(paraphraser / MODEL).rewrite(TEXTS)]
    assert (tmp_path / "out/0.txt").read_text().splitlines() == rewrites != TEXTS
    assert "texts a second" in capsys.readouterr().out


def test_the_benchmark_of_interfaces_times_each(paraphraser, tmp_path, capsys):
    (tmp_path / "in.txt").write_text("\n".join(TEXTS))
    given = [str(paraphraser / MODEL), str(tmp_path / "in.txt")]
    interface_speed.main([*given, "--counts", "3", "--clients", "2"])
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert names == ["python", "rewrite", "verify", "augment", "pyfunc", "http", "2"]
