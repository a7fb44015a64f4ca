"""A real git and DVC workspace with a SQLite registry, whose models only say how they score."""

import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml
from dvc.repo import Repo
from toy import bare_manifest

from tgls.cli.main import main
from tgls.config import load_params
from tgls.corpus.masking import mask
from tgls.evaluation.gate import Scores
from tgls.ops.registry import bundle, promotion
from tgls.ops.registry.connection import open_store
from tgls.ops.registry.publishing import publish
from tgls.ops.registry.versions import Registry, local_path
from tgls.ops.workspace import git
from tgls.ops.workspace.links import LARGE
from tgls.profiles import profile_text
from tgls.runtime.files import write_text
from tgls.stages.fingerprints import settings_mark
from tgls.store.manifest import write_manifest
from tgls.store.prepared import write_train

SECRET = "Why was Ada Quill charged twice for one coffee?"
PLAIN = ["How do I reset my password?", "Where is my new card?"]
GATE = ["Can I close my account today?", "When will my refund arrive?"]
# Each version's quality, and what it learned from.
VERSIONS = {1: (50, PLAIN), 2: (60, [*PLAIN, SECRET]), 3: (70, PLAIN), 4: (40, PLAIN)}
PIPELINE = """
vars: [{pipeline_version: 2}]
stages:
  code: {cmd: "false", always_changed: true, outs: [code]}
  prepare: {cmd: "false", deps: [code, data], outs: [artifacts/corpus/train.jsonl]}
  package:
    cmd: "false"
    deps: [artifacts/corpus/train.jsonl]
    outs: [artifacts/model]
"""


def settings(root):
    return load_params(root / "params.yaml")


def edit_params(root, section, **values):
    params = yaml.safe_load((root / "params.yaml").read_text())
    (params.setdefault(section, {}) if section else params).update(values)
    (root / "params.yaml").write_text(yaml.safe_dump(params))


def train(root, quality, sentences, commit=True, **manifest):
    """Leaves the workspace as a run would."""
    (root / "data/corpus.csv").write_text("id,text\n" + "".join(f"1,{s}\n" for s in sentences))
    write_train(root / "artifacts/corpus/train.jsonl", map(mask, sentences))
    (model := root / "artifacts/model").mkdir(exist_ok=True)
    (model / "quality").write_text(str(quality))
    (model / "model.safetensors").unlink(missing_ok=True)
    (model / "model.safetensors").write_bytes(str(quality).encode().ljust(LARGE))
    params = settings(root)
    for stage in ("train_ce", "evaluate"):
        write_text(root / "code" / stage, f"code+{settings_mark(stage, params)}\n")
    write_manifest(model, bare_manifest(guards=params.guards, **manifest))
    with chdir(root), Repo(str(root)) as repo:
        repo.add("data/corpus.csv")
        repo.commit(force=True)
    if commit:
        git.commit(root, ["."], "Train")


def score(model, examples, root, params):
    quality = float((model / "quality").read_text())
    row = {"changed": 1, "meaning_kept": quality > 45, "violations": 0, "quality": quality}
    return Scores({name: [value] * len(examples) for name, value in row.items()}, "iBLEU")


def never(*_):
    pytest.fail("nothing should be scored")


def consider(root, version, score=score, **options):
    return promotion.consider(root, settings(root), version, score=score, **options)


def crown(root, *versions):
    for version in versions:
        assert consider(root, version).promoted


def registry(root):
    return Registry(open_store(root), "tgls")


def champion(root):
    return registry(root).aliases().get("champion")


def command(root, *arguments):
    return main([*arguments, "--workspace", str(root)])


def killed(*_, **__):
    raise KeyboardInterrupt


def stored(root, number):
    """The registry's own folder of a version's model."""
    return local_path(registry(root).get(number).source) / "artifacts/model"


def spoil(file):
    """Truncates it in place, which reaches every link to it."""
    file.chmod(0o644)
    file.write_bytes(b"")


def bare_pyfunc(to, size):
    """Stands in for MLflow's wrapping, which copies the whole package and takes a second."""
    to.mkdir()
    (to / "MLmodel").touch()


def fresh_copy(factory, tmp_path, monkeypatch):
    """A copy of a workspace that has published the four VERSIONS, and promoted none."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("TGLS_FORGET_SECRET", raising=False)
    monkeypatch.setenv("TGLS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(bundle, "write_pyfunc", bare_pyfunc)
    return shutil.copytree(template(factory.getbasetemp()), tmp_path / "copy")


@cache
def template(base):
    root = Path(mkdtemp(prefix="a 100% #1 workspace", dir=base))
    (root / "data").mkdir()
    (root / "data/gate.txt").write_text("\n".join(GATE))
    (root / "dvc.yaml").write_text(PIPELINE)
    (root / ".gitignore").write_text("/artifacts/\n/code/\n/.tgls/\n/mlflow.db*\n/mlruns/\n")
    (root / "params.yaml").write_text(profile_text("quick", wording="close"))
    edit_params(root, "data", corpus="data/corpus.csv", gate="data/gate.txt")
    edit_params(root, "evaluate", resamples=100)
    git.init(root)
    Repo.init(str(root)).close()
    for number, (quality, sentences) in VERSIONS.items():
        train(root, quality, sentences)
        assert publish(root, settings(root)) == number
    return root
