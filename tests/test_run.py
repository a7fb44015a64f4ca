"""`tgls run` with real DVC, Prefect and MLflow, on a graph of shell commands."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
import yaml

from tgls.config import profile_path
from tgls.errors import UserError
from tgls.ops import git
from tgls.ops.create import create_workspace
from tgls.ops.graph import forget_removed_rounds, stages_in_order
from tgls.ops.runner import StageFailed, run_stage
from tgls.ops.telemetry import telemetry_off
from tgls.ops.workspace import locked

# Listed out of order on purpose.
GRAPH = """\
stages:
  evaluate:
    cmd: sh evaluate.sh
    deps: [artifacts/generators, evaluate.sh]
    metrics: [{metrics/evaluate.json: {cache: false}}]
  train:
    foreach: ${rounds}
    do:
      cmd: sh train.sh ${key}
      deps: [data/corpus.txt]
      outs: ["artifacts/generators/${key}"]
      metrics: [{"metrics/train-${key}.json": {cache: false}}]
      plots: [{"plots/train-${key}.csv": {cache: false}}]
"""
TRAIN = """\
echo "training $1" >&2
mkdir -p artifacts/generators/$1 metrics plots
cp data/corpus.txt artifacts/generators/$1
echo '{"loss": 1.5}' > metrics/train-$1.json
printf 'step,loss\\n1,3.0\\n2,1.5\\n' > plots/train-$1.csv
"""
EVALUATE = """\
command -v tgls > /dev/null || exit 9
echo '{"ibleu": {"value": 15.25, "low": 14.0, "high": 16.5}, "signature": "refs:1"}' \\
    > metrics/evaluate.json
"""


def params_with(rounds):
    params = yaml.safe_load(profile_path("quick").read_text())
    return yaml.safe_dump(params | {"rounds": rounds})


def make_workspace(folder, rounds):
    (folder / "corpus.txt").write_text("one\n")
    root = folder / "100% work?space"
    create_workspace(root, params_with(rounds), {"data/corpus.txt": folder / "corpus.txt"})
    for name, text in {"dvc.yaml": GRAPH, "train.sh": TRAIN, "evaluate.sh": EVALUATE}.items():
        (root / name).write_text(text)
    git.commit(root, ["."], "Use the toy graph")
    return root


def start(root):
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PREFECT_", "MLFLOW_"))
    }
    return subprocess.Popen(
        [sys.executable, "-m", "tgls", "run", "--workspace", root.name],
        cwd=root.parent,
        env=environment | {"PATH": os.pathsep.join([os.defpath, git_folder()])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs, these tests perhaps, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def git_folder():
    return shutil.which("git").removesuffix("/git")


def finish(process):
    out, err = process.communicate(timeout=300)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def latest_run(root):
    telemetry_off()
    from tgls.ops.tracking import open_experiment

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        client, experiment = open_experiment(root)
    return client, client.search_runs([experiment])[0]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """One workspace for all the flows: making the two databases is most of the cost."""
    root = make_workspace(tmp_path_factory.mktemp("flow"), {"r1": "ce"})
    (root / "notes.txt").write_text("mine")
    subprocess.run(["git", "add", "notes.txt"], cwd=root, check=True)
    done = finish(start(root))
    assert done.returncode == 0, done.stderr
    return root, done, *latest_run(root)


def test_run_reports_progress_then_the_model_and_its_figures(first_run):
    _, done, _, _ = first_run
    assert [line for line in done.stderr.splitlines() if not line.startswith("    ")] == [
        "Starting Prefect and MLflow...",
        "[1/3] data/corpus.txt.dvc",
        "[2/3] train@r1",
        "training r1",
        "[3/3] evaluate",
    ]
    assert "100% work?space/artifacts/model" in done.stdout
    assert "iBLEU      15.25 [14.00, 16.50]" in done.stdout


def test_run_commits_its_results_and_nothing_else(first_run):
    root, _, _, run = first_run
    show = ["git", "show", "--name-only", "--format=", run.data.tags["mlflow.source.git.commit"]]
    assert subprocess.check_output(show, cwd=root, text=True).split() == [
        "dvc.lock",
        "metrics/evaluate.json",
        "metrics/train-r1.json",
        "plots/train-r1.csv",
    ]
    assert sorted(path.name for path in root.parent.iterdir()) == [root.name, "corpus.txt"]
    assert (root / "mlflow.db").exists()


def test_mlflow_holds_params_metrics_and_curves(first_run):
    _, _, client, run = first_run
    assert run.info.status == "FINISHED"
    assert run.data.params["rounds.r1"] == "ce"
    assert run.data.metrics["evaluate/ibleu/value"] == 15.25
    assert run.data.tags["evaluate/signature"] == "refs:1"
    curve = client.get_metric_history(run.info.run_id, "train/r1/curve/loss")
    assert sorted((point.step, point.value) for point in curve) == [(1, 3.0), (2, 1.5)]


def test_prefect_keeps_its_record_in_the_workspace(first_run):
    with closing(sqlite3.connect(first_run[0] / ".tgls/prefect/prefect.db")) as database:
        states = database.execute("select state_name from flow_run order by created").fetchall()
    assert states[0] == ("Completed",)


def test_users_mistake_fails_the_run_and_skipped_stages_are_still_logged(first_run):
    root = first_run[0]
    (root / "evaluate.sh").write_text("echo 'error: no rows' >&2; exit 2")
    done = finish(start(root))
    assert done.returncode == 2
    assert "train@r1\n    up to date\n[3/3] evaluate\nerror: no rows\n" in done.stderr
    assert "Traceback" not in done.stderr
    _, run = latest_run(root)
    assert run.info.status == "FAILED"
    assert run.data.metrics == {"train/r1/loss": 1.5, "train/r1/curve/loss": 1.5}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interruption_ends_the_stage_and_its_children(first_run, number):
    root = first_run[0]
    marker = root / f"pid-{number}"
    (root / "evaluate.sh").write_text(f"sleep 200 & echo $! > new; mv new {marker.name}; wait")
    process = start(root)
    while not marker.exists() and process.poll() is None:
        time.sleep(0.1)
    # A terminal sends Ctrl-C to the whole group; `kill` reaches one process.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    sent = time.monotonic()
    done = finish(process)
    # `sleep` holds our pipe open for as long as it lives.
    assert time.monotonic() - sent < 100
    assert done.returncode == 130
    assert done.stderr.endswith("evaluate\nInterrupted. Finished work is kept.\n")
    assert latest_run(root)[1].info.status == "KILLED"


def test_second_run_and_bad_params_are_refused_before_prefect_starts(tmp_path):
    root = make_workspace(tmp_path, {})
    with locked(root):
        second = finish(start(root))
    (root / "params.yaml").write_text(params_with({}) + "colour: red\n")
    invalid = finish(start(root))
    assert (second.returncode, invalid.returncode) == (2, 2)
    assert "Another `tgls run`" in second.stderr
    assert "colour" in invalid.stderr
    assert not (root / ".tgls/prefect").exists()


def test_removed_round_leaves_no_files_and_no_lock_entry(tmp_path):
    root = make_workspace(tmp_path, {"r1": "ce", "r2": "r1"})
    assert run_stage(root, "train")
    (root / "artifacts/generators/unfinished").mkdir()
    (root / "params.yaml").write_text(params_with({"r1": "ce"}))
    removed = forget_removed_rounds(root, stages_in_order(root))
    assert [str(path.relative_to(root)) for path in removed] == [
        "artifacts/generators/r2",
        "artifacts/generators/unfinished",
        "metrics/train-r2.json",
        "plots/train-r2.csv",
    ]
    assert not any(path.exists() for path in removed)
    assert list(yaml.safe_load((root / "dvc.lock").read_text())["stages"]) == ["train@r1"]
    assert not run_stage(root, "train@r1")


def test_crash_and_missing_input_are_told_apart(tmp_path):
    root = make_workspace(tmp_path, {"r1": "ce"})
    (root / "train.sh").write_text("exit 75")
    with pytest.raises(StageFailed, match="train@r1 failed with exit status 75"):
        run_stage(root, "train@r1")
    (root / "data/corpus.txt").unlink()
    with pytest.raises(UserError, match=r"data/corpus\.txt"):
        run_stage(root, "data/corpus.txt.dvc")
