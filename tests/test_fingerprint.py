import os
import shutil
import subprocess
import sys
from functools import partial
from itertools import permutations

import pytest
import yaml

from tgls.config import TASKS
from tgls.ops.workspace.template import shipped
from tgls.profiles import load_profile, profile_text
from tgls.runtime.fingerprint import SOURCE_ROOT, code_fingerprint
from tgls.stages.algorithm import STAGES
from tgls.stages.run import stage_fingerprint

SOURCES = {
    "__init__.py": "from toy import eager\ndef load():\n    from toy import front\n",
    "stage.py": (
        "import json\n"
        "from typing import TYPE_CHECKING\n"
        "from toy.parts.scorer import score\n"
        "if TYPE_CHECKING:\n    import toy.hints\nelse:\n    import toy.otherwise\n"
        "def run(x):\n    from . import late\n    return f'{score(x):>{x}}' + 'a'\n"
    ),
    "parts/__init__.py": "",
    "parts/scorer.py": "from ..deep import WEIGHT\nimport toy.stage\ndef score(x):\n    return x\n",
    **dict.fromkeys(["deep.py", "eager.py", "late.py", "otherwise.py"], "WEIGHT = 1\n"),
    **dict.fromkeys(["front.py", "hints.py", "unused.py"], "WEIGHT = 1\n"),
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "toy/parts").mkdir(parents=True)
    for name, text in SOURCES.items():
        (tmp_path / "toy" / name).write_text(text)
    return tmp_path


def changes_fingerprint(root, name, text):
    before = code_fingerprint(["toy.stage"], root)
    (root / "toy" / name).write_text(text)
    return code_fingerprint(["toy.stage"], root) != before


def test_only_code_that_a_stage_can_run_counts(root):
    counted = {name for name in SOURCES if changes_fingerprint(root, name, SOURCES[name] + "x=0")}
    assert set(SOURCES) - counted == {"front.py", "hints.py", "unused.py"}


def test_comments_docstrings_and_layout_do_not_count(root):
    assert not changes_fingerprint(root, "deep.py", '"""Doc."""\n\n# Why.\nWEIGHT = (\n  1\n)\n')


@pytest.mark.parametrize("value", ["0", "1.0", "True", "'1'", "None", "[1]", "-1"])
def test_every_change_of_a_value_counts(root, value):
    assert changes_fingerprint(root, "deep.py", f"WEIGHT = {value}\n")


def test_moving_a_statement_out_of_a_block_counts(root):
    changes_fingerprint(root, "deep.py", "if a:\n    b()\n    c()\n")
    assert changes_fingerprint(root, "deep.py", "if a:\n    b()\nc()\n")


def test_fingerprint_is_the_same_on_every_python_and_in_every_folder(root):
    assert code_fingerprint(["toy.stage"], root) == "2ef596b60c6da369"


def test_the_settings_schema_does_not_count(tmp_path):
    def fingerprint(schema):
        (tmp_path / "tgls/config.py").write_text(schema)
        return code_fingerprint(["tgls.stage"], tmp_path)

    (tmp_path / "tgls").mkdir()
    (tmp_path / "tgls/stage.py").write_text("from tgls.config import Params\n")
    assert fingerprint("class Params: a: int") == fingerprint("class Params: b: int")


def test_unknown_module_is_an_error(root):
    with pytest.raises(ModuleNotFoundError, match=r"toy\.missing"):
        code_fingerprint(["toy.missing"], root)


def fingerprint_in(folder, params):
    (folder / "params.yaml").write_text(params)
    return subprocess.run(
        [sys.executable, "-m", "tgls", "fingerprint", "code"],
        cwd=folder,
        env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )


def test_command_hashes_each_stage_of_the_graph_without_torch(tmp_path):
    done = fingerprint_in(tmp_path, profile_text("quick"))
    assert done.returncode == 0, done.stderr[-500:]
    assert " torch\n" not in done.stderr
    written = {path.name: path.read_text().strip() for path in (tmp_path / "code").iterdir()}
    params = load_profile("quick")
    assert written == {s: stage_fingerprint(s, params) for s in STAGES}
    assert set(yaml.safe_load(shipped("dvc.yaml").read_text())["stages"]) == {"code", *STAGES}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of the package, which fingerprints are taken from."""
    shutil.copytree(SOURCE_ROOT / "tgls", tmp_path / "tgls", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(
        "tgls.stages.run.code_fingerprint", partial(code_fingerprint, root=tmp_path)
    )
    return tmp_path / "tgls"


def rerun_by(paths, params):
    before = {stage: stage_fingerprint(stage, params) for stage in STAGES}
    assert paths
    for path in paths:
        path.write_text(path.read_text() + "\nedited = 1\n")
    return {stage for stage in STAGES if stage_fingerprint(stage, params) != before[stage]}


@pytest.mark.parametrize("task", TASKS)
def test_an_edit_to_any_reader_reruns_only_prepare(checkout, task):
    assert rerun_by(list(checkout.glob("corpus/*.py")), load_profile("cpu", task)) == {"prepare"}


@pytest.mark.parametrize(("task", "other"), list(permutations(TASKS, 2)))
def test_an_edit_to_another_task_reruns_nothing(checkout, task, other):
    paths = [path for path in (checkout / "tasks" / other).rglob("*") if path.is_file()]
    assert rerun_by(paths, load_profile("cpu", task)) == set()


@pytest.mark.parametrize(
    ("task", "table", "spared"),
    [
        ("formality", "tasks/formality/rules/spellings.txt", {"prepare"}),
        ("paraphrase", "guards/word_lists.toml", {"prepare", "finetune_lm", "train_judges"}),
    ],
)
def test_an_edit_to_a_table_reruns_the_stages_that_use_it(checkout, task, table, spared):
    stale = rerun_by([checkout / table], load_profile("cpu", task))
    assert stale >= {"mine", "search_sa", "search_beam", "package", "evaluate"}
    assert stale.isdisjoint(spared)


@pytest.mark.parametrize(
    ("part", "stages"),
    [
        ("learning", {"finetune_lm", "train_ce", "train_judges"}),
        ("mining", {"mine"}),
        ("measuring", {"package", "evaluate"}),
    ],
)
def test_an_edit_to_a_part_of_the_task_reruns_its_users(checkout, part, stages):
    assert rerun_by([checkout / f"tasks/paraphrase/{part}.py"], load_profile("cpu")) == stages


def test_command_refuses_bad_params(tmp_path):
    done = fingerprint_in(tmp_path, profile_text("quick") + "\ncolour: red\n")
    assert done.returncode == 2
    assert "colour" in done.stderr
    assert not (tmp_path / "code").exists()
