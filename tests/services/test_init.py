import json
import os
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from services import s3_server
from toy import write_lines

from tgls.cli.main import main
from tgls.config import load_params
from tgls.corpus.cleaning import load_split
from tgls.corpus.readers import read_examples
from tgls.ops.running.saving import track_data
from tgls.ops.running.telemetry import SWITCHES, telemetry_off
from tgls.ops.workspace import create
from tgls.ops.workspace.graph import stages_in_order
from tgls.profiles import profile_text

CHECKOUT = Path(__file__).resolve().parents[2]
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
        "data/gate.tsv.dvc",
        "data/snapshot/.gitignore",
        "data/snapshot/support.txt.dvc",
        "data/support.txt.dvc",
        "dvc.yaml",
        "intake.json",
        "params.yaml",
        "prefect.yaml",
    ]
    for copy in ("data/support.txt", "data/snapshot/support.txt"):
        assert (root / copy).read_bytes() == CORPUS.read_bytes()
    assert (root / "dvc.yaml").read_text() == (CHECKOUT / "dvc.yaml").read_text()
    assert (root / ".dvc/config").read_text() == (CHECKOUT / ".dvc/config").read_text()
    params = load_params(root / "params.yaml")
    assert (params.data.corpus, params.data.references) == ("data/support.txt", None)
    assert (params.precision.inference, params.precision.training) == ("int8", "fp32")
    assert (params.gate.model_name, params.intake.source) == ("my-space", None)
    with chdir(root):
        gate, split = set(read_examples(Path(params.data.gate))), load_split(params.data)
    assert len(gate) == len(split.validation)
    assert gate.isdisjoint(split.validation)
    assert {source for source, _ in gate}.isdisjoint(split.train)


def test_the_smallest_corpus_still_trains_once_the_gate_has_its_share():
    write_lines(Path("few.txt"), CORPUS.read_text().splitlines()[:20])
    assert init("new", data="few.txt") == 0
    with chdir("new"):
        assert len(load_split(load_params(Path("params.yaml")).data).train) == 16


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
    assert (order[0], order[1], order[-1]) == ("code", "prepare", "evaluate")
    track_data(Path.cwd(), data)
    assert git(".", "status", "--porcelain") == []
    assert len(git(".", "ls-files", "data")) == 6


def test_gate_takes_every_second_reference_and_keeps_every_character():
    rows = [
        {"source": "=SUM(A1) is what?", "reference1": "'-5 is what?", "reference2": '"Hi", or?'},
        {"source": "Where is it?", "reference1": "+ Where; is it?", "reference2": ""},
    ]
    others = [{"source": f"Is it {word}?", "reference1": "Is it so?"} for word in ("in", "out")]
    rows = [others[0], rows[0], others[1], rows[1]]
    Path("pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert init("new", "--references", "pairs.jsonl") == 0
    given = read_examples(Path("pairs.jsonl"))
    with chdir("new"):
        data = load_params(Path("params.yaml")).data
        assert read_examples(Path(data.gate)) == given[1::2]
        assert load_split(data).validation == given[::2]


def test_gyafc_domain_gives_the_corpora_and_the_references():
    lines = CORPUS.read_text().splitlines()
    parts = ("train/informal", "train/formal", "tune/informal", "tune/formal.ref0")
    for part, texts in zip(
        parts, (lines[:50], lines[50:99], lines[-3:], lines[-6:-3]), strict=True
    ):
        write_lines(Path("Family", part), texts)
    Path("rules.tsv").write_text("gonna\tgoing to\n")
    assert init("new", "--task", "formality", "--rules", "rules.tsv", data="Family") == 0
    with chdir("new"):
        params = load_params(Path("params.yaml"))
        split = load_split(params.data)
    assert (params.task, params.data.rules) == ("formality", "data/rules.tsv")
    assert (len(split.train), len(split.formal)) == (50, 49)
    assert split.validation[0] == (lines[-3], (lines[-6],))


def test_s3_prefix_becomes_the_source_and_a_users_module_goes_along(rclone, tmp_path):
    lines = CORPUS.read_text().splitlines()
    write_lines(Path("s3/bucket/logs/a.txt"), lines[:30])
    write_lines(Path("s3/bucket/logs/2/b.txt"), lines[30:60])
    write_lines(Path("frozen.txt"), lines[-5:])
    Path("brief.py").write_text("TASK = None\n")
    options = ["--task", "brief:TASK", "--gate", "frozen.txt", "--name", "m.1"]
    with s3_server(rclone, tmp_path / "s3"):
        assert init("new", *options, "--remote", "s3://bucket/dvc", data="s3://bucket/logs/") == 0
    params = load_params(Path("new/params.yaml"))
    assert (params.intake.source, params.data.corpus) == ("s3://bucket/logs/", "data/logs")
    assert (params.task, params.gate.model_name) == ("brief:TASK", "m.1")
    assert params.data.gate == "data/frozen.txt"
    assert Path("new/data/snapshot/logs/2/b.txt").read_text().splitlines() == lines[30:60]
    assert "brief.py" in git("new", "ls-files")
    assert "url = s3://bucket/dvc" in Path("new/.dvc/config").read_text()


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        ("${x}*:@.csv", "$_x____.csv"),
        (".gitignore", "_gitignore"),
        ("a.dvc", "a_dvc"),
        ("Snapshot", "corpus-Snapshot"),
    ],
)
def test_names_that_dvc_would_misread_are_changed(name, copy):
    assert create.data_paths({"corpus": Path(name)}) == {"corpus": f"data/{copy}"}


@pytest.mark.parametrize(
    "options",
    [
        ["--data", "absent.txt"],
        ["--data", "blank.txt"],
        ["--references", "blank.txt"],
        ["--gate", "blank.txt"],
        ["--task", "formality"],
        ["--task", "absent:TASK"],
        ["--formal", str(CORPUS)],
        ["--rules", "blank.txt", "--task", "formality", "--formal", str(CORPUS)],
        ["--remote", "pigeon://loft"],
    ],
)
def test_bad_data_leaves_nothing_behind(capsys, options):
    Path("blank.txt").touch()
    assert init("new", *options) == 2
    err = capsys.readouterr().err
    assert options[0] in err or options[1].partition(":")[0] in err
    assert not Path("new").exists()


def test_late_failure_leaves_nothing_behind(capsys, monkeypatch):
    monkeypatch.setattr(create, "shipped", lambda _: Path("absent.yaml"))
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
    monkeypatch.setattr("tgls.runtime.extras.PIPELINE_PACKAGES", ("dvc", "not_installed"))
    assert init("new") == 2
    assert "not installed: not_installed.\nInstall the extra tgls[all]" in capsys.readouterr().err


def test_checkout_params_are_the_quick_profile_on_the_example_corpus():
    expected = yaml.safe_load(profile_text("quick"))
    expected["data"]["corpus"] = "examples/support.txt"
    assert yaml.safe_load((CHECKOUT / "params.yaml").read_text()) == expected


def test_telemetry_is_off_unless_the_user_chose(monkeypatch):
    monkeypatch.setattr(os, "environ", {"MLFLOW_DISABLE_TELEMETRY": "false"})
    telemetry_off()
    assert os.environ == SWITCHES | {"MLFLOW_DISABLE_TELEMETRY": "false"}
