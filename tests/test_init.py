import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tgls.cli.main import main
from tgls.config import load_params, profile_path
from tgls.ops import create, requirements
from tgls.ops.graph import stages_in_order
from tgls.ops.runner import run_stage
from tgls.ops.telemetry import SWITCHES, telemetry_off
from tgls.ops.template import fill_params

CHECKOUT = Path(__file__).resolve().parent.parent
CORPUS = CHECKOUT / "examples/support.txt"


@pytest.fixture(autouse=True)
def folder_without_git_identity(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)


def init(folder, *options, data=CORPUS):
    return main(["init", folder, "--data", str(data), "--precision", "int8", *options])


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).splitlines()


def test_workspace_inside_another_repository_is_complete_and_committed(capsys):
    git(".", "init", "--quiet")
    Path(".gitignore").write_text("*\n")
    assert init("deep/my space", "--profile", "quick") == 0
    root = Path("deep/my space")
    assert "tgls run --workspace 'deep/my space'" in capsys.readouterr().out
    assert git(root, "status", "--porcelain") == git(".", "ls-files") == []
    assert git(root, "ls-files") == [
        ".dvc/.gitignore",
        ".dvc/config",
        ".dvcignore",
        ".gitignore",
        "data/.gitignore",
        "data/support.txt.dvc",
        "dvc.yaml",
        "params.yaml",
    ]
    assert (root / "data/support.txt").read_bytes() == CORPUS.read_bytes()
    assert (root / "dvc.yaml").read_text() == (CHECKOUT / "dvc.yaml").read_text()
    assert (root / ".dvc/config").read_text() == (CHECKOUT / ".dvc/config").read_text()
    params = load_params(root / "params.yaml")
    assert (params.data.corpus, params.data.references) == ("data/support.txt", None)
    assert (params.precision.inference, params.precision.training) == ("int8", "fp32")


def test_awkward_names_stay_text(monkeypatch):
    name, column = "#it's $(touch x) é.tsv", "no: ${seed} #1"
    lines = CORPUS.read_text().splitlines()
    Path(name).write_text(f"id\t{column}\n" + "".join(f"7\t{line}\n" for line in lines))
    for folder in ("pairs", "empty"):
        Path(folder).mkdir()
    Path("pairs", name).write_text("source\treference\nWhere is my bill?\tWhere is my invoice?\n")
    monkeypatch.chdir("empty")
    options = ["--text-column", column, "--references", f"../pairs/{name}"]
    assert init(".", *options, data=f"../{name}") == 0
    data = load_params(Path("params.yaml")).data
    assert (data.corpus, data.text_column) == (f"data/{name}", column)
    assert data.references == f"data/references-{name}"
    order = [stage.name for stage in stages_in_order(Path.cwd())]
    assert (order[0], order[3], order[-1]) == ("code", "prepare", "evaluate")
    assert set(order[1:3]) == {f"{data.corpus}.dvc", f"{data.references}.dvc"}
    assert not run_stage(Path.cwd(), order[1])
    assert len(git(".", "ls-files", "data")) == 3


@pytest.mark.parametrize(
    ("name", "copy"),
    [("${x}*:@.csv", "$_x____.csv"), (".gitignore", "_gitignore"), ("a.dvc", "a_dvc")],
)
def test_names_that_dvc_would_misread_are_changed(name, copy):
    assert create.data_paths({"corpus": Path(name)}) == {"corpus": f"data/{copy}"}


@pytest.mark.parametrize(
    "options", [["--data", "absent.txt"], ["--data", "blank.txt"], ["--references", "blank.txt"]]
)
def test_bad_data_leaves_nothing_behind(capsys, options):
    Path("blank.txt").touch()
    assert init("new", *options) == 2
    assert options[1] in capsys.readouterr().err
    assert not Path("new").exists()


def test_late_failure_leaves_nothing_behind(capsys, monkeypatch):
    monkeypatch.setattr(create, "pipeline_path", lambda: Path("absent.yaml"))
    assert init("deep/new") == 2
    assert "Cannot make deep/new" in capsys.readouterr().err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("files", "message"),
    [(["notes"], "not an empty folder"), (["dvc.yaml", "params.yaml"], "already a workspace")],
)
def test_occupied_folder_is_refused_and_untouched(capsys, files, message):
    for name in files:
        Path(name).touch()
    assert init(".") == 2
    assert message in capsys.readouterr().err
    assert sorted(map(str, Path().iterdir())) == files


def test_missing_extra_names_the_remedy(capsys, monkeypatch):
    monkeypatch.setattr(requirements, "EXTRA_PACKAGES", ("dvc", "not_installed"))
    assert init("new") == 2
    assert "not installed: not_installed.\nInstall the extra tgls[all]" in capsys.readouterr().err


def test_filling_params_keeps_comments():
    profile = "# Top.\ndata:\n  corpus: a.txt  # Why.\n  column:\n  other: b\n"
    filled = fill_params(profile, {"data.corpus": "1e3", "data.column": "no", "data.other": None})
    assert filled == '# Top.\ndata:\n  corpus: "1e3"  # Why.\n  column: "no"\n  other: null\n'


def test_checkout_params_are_the_quick_profile_on_the_example_corpus():
    expected = yaml.safe_load(profile_path("quick").read_text())
    expected["data"]["corpus"] = "examples/support.txt"
    assert yaml.safe_load((CHECKOUT / "params.yaml").read_text()) == expected


def test_telemetry_is_off_unless_the_user_chose(monkeypatch):
    monkeypatch.setattr(os, "environ", {"MLFLOW_DISABLE_TELEMETRY": "false"})
    telemetry_off()
    assert os.environ == SWITCHES | {"MLFLOW_DISABLE_TELEMETRY": "false"}
