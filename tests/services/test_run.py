"""`tgls run` with real DVC, Prefect, MLflow and S3, on a graph of shell commands."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from dvc.repo import Repo
from services import command_line, dead_address, prefect_server, s3_server, survivors
from toy import (
    EVALUATE,
    QUESTIONS,
    TRAIN,
    files_under,
    git_lines,
    make_workspace,
    set_params,
    set_quality,
    write_lines,
)

from tgls.cli.main import main
from tgls.config import load_params
from tgls.errors import UserError
from tgls.evaluation.gate import Scores
from tgls.ops.registry.connection import open_store, our_experiments
from tgls.ops.registry.promotion import consider
from tgls.ops.running.causes import CAUSE
from tgls.ops.running.notification import Alarm
from tgls.ops.running.processes import tethered
from tgls.ops.running.runner import reproduce_stage, stage_environment
from tgls.ops.status import read_status
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import file_md5
from tgls.ops.workspace.graph import stale_stages
from tgls.store.layout import LEDGER

H_MEAN = "15.25 (14.00 to 16.50); starter 11.50, copying 9.50"


def score(model, examples, root, params):
    values = {"changed": 1, "meaning_kept": 1, "violations": 0}
    values["quality"] = float((model / "quality").read_text())
    return Scores({name: [value] * len(examples) for name, value in values.items()}, "H-mean")


@pytest.fixture(scope="module")
def services(tmp_path_factory, rclone):
    """One of each for all the tests. Only the gate's scores and the report's page are made up."""
    folder = tmp_path_factory.mktemp("services")
    with (
        pytest.MonkeyPatch.context() as patch,
        s3_server(rclone, folder / "s3"),
        prefect_server(folder / "prefect"),
    ):
        from prefect import get_client

        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        patch.setenv("TGLS_CACHE", str(folder / "cache"))
        patch.setenv("TGLS_DEVICE", "cpu")
        patch.setattr("tgls.flows.retries.RETRY_DELAYS", [0, 0])
        patch.setattr("tgls.flows.retraining.consider", partial(consider, score=score))
        patch.setattr(
            "tgls.flows.retraining.write_report",
            lambda _, out, decision: out.write_text(str(decision)),
        )
        mlflow = open_store(folder)
        with get_client(sync_client=True) as prefect:
            yield SimpleNamespace(mlflow=mlflow, prefect=prefect, folder=folder)


@pytest.fixture(scope="module")
def first(services, tmp_path_factory):
    root = make_workspace(tmp_path_factory.mktemp("first"), "s3://bucket/dvc")
    write_lines(root / "data/corpus.txt", QUESTIONS[:110])
    (root / "notes.txt").write_text("mine")
    git_lines(root, "add", "notes.txt")
    done = run(root)
    assert done.code == 0, done.err
    runs = runs_of(services, root)
    flow_runs = services.prefect.read_flow_runs()
    return SimpleNamespace(root=root, done=done, runs=runs, flow_runs=flow_runs)


@pytest.fixture
def root(first, tmp_path):
    """A trained workspace with no remote, whose model is not yet published under its name."""
    copy = shutil.copytree(first.root, tmp_path / first.root.name)
    shutil.rmtree(copy / ".tgls")
    (copy / ".dvc/config").write_text("[core]\nanalytics = False\ncheck_update = False\n")
    git.commit(copy, [".dvc/config"], "Drop the remote")
    set_params(copy, gate={"model_name": uuid.uuid4().hex})
    return copy


@pytest.fixture
def webhook(monkeypatch):
    """The messages that it has got."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        monkeypatch.setenv("TGLS_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/secret")
        yield messages
        server.shutdown()


def run(root, *options):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        try:
            code = main(["run", "--workspace", str(root), *options])
        except SystemExit as stop:
            code = stop.code
    return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())


def runs_of(services, root):
    """The workspace's MLflow runs, oldest first."""
    ours = f"tags.`tgls.workspace` = '{(root / '.tgls/workspace-id').read_text()}'"
    return services.mlflow.search_runs(
        our_experiments(services.mlflow), ours, order_by=["start_time"]
    )


def statuses(services, root):
    return [run.info.status for run in runs_of(services, root)]


def champion(services, root):
    name = load_params(root / "params.yaml").gate.model_name
    version = services.mlflow.get_registered_model(name).aliases.get("champion")
    return version and int(version)


def test_run_reports_progress_then_the_figures_and_the_decision(first, services):
    steps = [line for line in first.done.err.splitlines() if line.startswith(("[", "New"))]
    assert steps == ["New data: 110 read, against 100.", "[1/2] train@r1", "[2/2] evaluate"]
    assert f"H-mean     {H_MEAN}" in first.done.out
    assert "tgls version 1 is the champion.\n  It meets the floors." in first.done.out
    assert champion(services, first.root) == 1


def test_the_headline_figures_stand_beside_the_starters(first, services):
    for text in (first.done.out, services.mlflow.get_model_version("tgls", "1").description):
        assert H_MEAN in text and "Perplexity" not in text
    metrics = first.runs[0].data.metrics
    assert [metrics[f"evaluate/{whose}h_mean/value"] for whose in ("", "starter/")] == [15.25, 11.5]


def test_run_commits_its_results_with_the_datas_hashes_and_nothing_else(first):
    commit = first.runs[0].data.tags["mlflow.source.git.commit"]
    assert git_lines(first.root, "show", "--name-only", "--format=", commit) == [
        "data/corpus.txt.dvc",
        "dvc.lock",
        "intake.json",
        "metrics/evaluate.json",
        "metrics/train-r1.json",
        "plots/train-r1.csv",
    ]
    assert git_lines(first.root, "status", "--porcelain") == ["A  notes.txt"]


def test_mlflow_has_a_parent_run_and_a_child_for_each_stage(first, services):
    parent, train, evaluate = first.runs
    assert [run.info.status for run in first.runs] == ["FINISHED"] * 3
    assert (parent.data.params["rounds.r1"], parent.data.tags["outcome"]) == ("ce", "promoted")
    assert parent.data.metrics["evaluate/h_mean/value"] == 15.25
    files = [file.path for file in services.mlflow.list_artifacts(parent.info.run_id)]
    assert files == ["report.html"]
    assert train.info.run_name == "train@r1"
    assert train.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert {name.partition(".")[0] for name in train.data.params} == {"train_ce"}
    assert train.data.metrics["acceptance_rate"] == 0.25
    curve = services.mlflow.get_metric_history(train.info.run_id, "curve/loss")
    assert sorted((point.step, point.value) for point in curve) == [(1, 3.0), (2, 1.5)]
    assert evaluate.data.tags["signature"] == "refs:1"


def test_mlflow_has_the_data_as_inputs_and_the_model_with_its_metrics(first, services):
    parent = services.mlflow.get_run(first.runs[0].info.run_id)
    inputs = {one.dataset.name: one.dataset.digest for one in parent.inputs.dataset_inputs}
    assert set(inputs) == {"corpus", "snapshot", "gate"}
    assert inputs["corpus"] == file_md5(first.root / "data/corpus.txt")
    model = services.mlflow.get_logged_model(parent.outputs.model_outputs[0].model_id)
    assert {m.key: m.value for m in model.metrics}["validation/h_mean/value"] == 15.25
    version = services.mlflow.get_model_version("tgls", "1")
    assert version.source == model.artifact_location
    assert f"| H-mean | {H_MEAN} |" in version.description


def test_prefect_has_a_subflow_for_each_stage_and_a_summary(first, services):
    assert sorted(r.name for r in first.flow_runs if r.parent_task_run_id) == [
        "evaluate",
        "train@r1",
    ]
    (parent,) = [run for run in first.flow_runs if not run.parent_task_run_id]
    (summary,) = [a for a in services.prefect.read_artifacts() if a.flow_run_id == parent.id]
    assert summary.data.startswith("# tgls version 1 is the champion.\n")
    assert f"| H-mean | {H_MEAN} |" in summary.data


def test_nothing_new_means_no_work_no_record_and_no_commit(first, services, webhook):
    commit = git.head(first.root)
    done = run(first.root)
    assert (done.code, done.out[:14]) == (0, "Nothing to do:")
    assert (git.head(first.root), len(runs_of(services, first.root)), webhook) == (commit, 3, [])


def test_fresh_clone_pulls_from_s3_recomputes_nothing_and_runs_experiments(first, tmp_path):
    clone = tmp_path / "clone"
    git_lines(tmp_path, "clone", "--quiet", str(first.root), "clone")
    assert "dvc pull" in run(clone).err
    identity = {
        f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    dvc = partial(subprocess.run, cwd=clone, env=stage_environment() | identity, check=True)
    dvc(["dvc", "pull", "--quiet"])
    with Repo(str(clone)) as repo, pytest.MonkeyPatch.context() as patch:
        patch.chdir(clone)
        assert (stale_stages(clone), repo.reproduce()) == ([], [])
    assert (clone / "artifacts/model/quality").read_text() == "50"
    assert git_lines(clone, "status", "--porcelain") == []
    done = dvc(["dvc", "exp", "run", "-S", "train_ce.epochs=7"], capture_output=True, text=True)
    assert "training r1" in done.stderr
    assert "epochs: 7" in (clone / "dvc.lock").read_text()
    assert "holds the settings of the DVC experiment" in run(clone).err


def test_a_teams_own_flow_can_call_ours(root, services):
    from prefect import flow

    from tgls.flows import Options, retrain, run_stage

    @flow
    def weekly():
        set_params(root, train_ce={"epochs": 9})
        ran = [run_stage("evaluate", root), run_stage("train@r1", str(root))]
        return ran, retrain(root, Options(promote=False)).status

    set_quality(root, 55)
    assert weekly() == ([True, False], "published")
    with pytest.raises(UserError, match="Choose one of these: evaluate, train@r1"):
        run_stage("train", root)
    with pytest.raises(UserError, match="This clone will be deleted"):
        retrain(root, Options(from_clone=True))


def test_the_server_in_prefects_profile_is_used(root, tmp_path):
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    with dead_address() as address:
        profile = f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{address}/api"\n'
        (tmp_path / "profiles.toml").write_text(profile)
        done = subprocess.run(
            [sys.executable, "-m", "tgls", "run", "--workspace", root],
            env=variables | {"PREFECT_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )
    assert (done.returncode, f"does not answer at {address}" in done.stderr) == (75, True)


def test_weights_are_stored_once_and_damage_to_them_is_mended(root):
    large = "    seq 300000 > artifacts/generators/$1/weights\n    cp "
    (root / "train.sh").write_text(TRAIN.replace("    cp ", large))
    set_params(root, train_ce={"epochs": 9})
    weights = root / "artifacts/generators/r1/weights"
    assert reproduce_stage(root, "train@r1") and weights.stat().st_nlink == 2
    assert (root / "data/corpus.txt").stat().st_nlink == 1
    assert not reproduce_stage(root, "train@r1")
    weights.chmod(0o644)
    weights.write_text("damaged")
    weights.chmod(0o444)
    assert reproduce_stage(root, "train@r1") and weights.read_text().endswith("300000\n")


def test_results_go_to_a_branch_of_their_own_if_the_origin_has_moved_on(root, tmp_path):
    git_lines(tmp_path, "clone", "--quiet", "--bare", str(root), "origin.git")
    for name in ("first", "second"):
        git_lines(tmp_path, "clone", "--quiet", "origin.git", name)
        (tmp_path / name / name).touch()
        git.commit(tmp_path / name, [name], name)
    assert git.push(tmp_path / "first") is None
    branch = git.push(tmp_path / "second")
    heads = git_lines(tmp_path / "origin.git", "rev-parse", "HEAD", branch)
    assert heads == [git.head(tmp_path / "first"), git.head(tmp_path / "second")]


def test_status_shows_a_stop_at_intake_until_a_run_ends_well(root, services, webhook):
    def last_run():
        return read_status(root, load_params(root / "params.yaml")).last_run

    export = shutil.copy(root / "data/corpus.txt", root.parent / "export.txt")
    set_params(root, intake={"source": "../export.txt"}, data={"gate": None})
    assert run(root).code == 0
    away = export.rename(export.with_name("away.txt"))
    failed = run(root)
    assert failed.code == 2 and "nothing at intake.source" in failed.err
    assert (last_run().outcome, last_run().stage) == ("failed", "intake")
    assert [(message["event"], message["step"]) for message in webhook] == [("failed", "intake")]
    away.rename(export)
    assert run(root).code == 0
    assert (last_run().outcome, last_run().stage) == ("unchanged", None)

    write_lines(export, QUESTIONS[:330])
    assert run(root).code == 3 and last_run().outcome == "data held"
    shutil.copy(root / "data/corpus.txt", export)
    assert run(root).out.startswith("Nothing to do")
    assert (recorded := last_run()).outcome == "unchanged"
    assert run(root).code == 0 and last_run() == recorded


def test_jump_holds_the_run_until_the_data_is_accepted(root, services, webhook):
    write_lines(root.parent / "export.txt", QUESTIONS[:330])
    set_params(root, intake={"source": "../export.txt"}, data={"gate": None})
    before = files_under(root / "data")
    held = run(root)
    assert held.code == 3
    assert "from 110 to 330, a factor of 3.00" in held.err
    assert files_under(root / "data") == before
    status = read_status(root, load_params(root / "params.yaml"))
    assert status.last_run.outcome == "data held" and "factor of 3.00" in status.last_run.cause
    assert "--accept-data" in status.next_step
    assert [(message["event"], message["step"]) for message in webhook] == [("held", "intake")]
    assert "factor of 3.00" in webhook[0]["text"]
    assert "Held" in [run.state_name for run in services.prefect.read_flow_runs()]

    accepted = run(root, "--accept-data", "--refresh-snapshot")
    assert accepted.code == 0
    assert "Publishing was skipped.\n  data.gate is null" in accepted.out
    for copy in ("artifacts/generators/r1/corpus.txt", "data/snapshot/corpus.txt"):
        assert (root / copy).read_text().splitlines() == QUESTIONS[:330]
    assert git_lines(root, "status", "--porcelain") == ["A  notes.txt"]


def test_worse_model_is_held_once_and_no_promote_leaves_the_champion(root, services, webhook):
    assert run(root).code == 0
    _, *skipped = runs_of(services, root)
    assert [run.data.tags["skipped"] for run in skipped] == ["true", "true"]
    assert skipped[0].data.metrics["acceptance_rate"] == 0.25

    set_quality(root, 10)
    held = run(root)
    assert (held.code, champion(services, root)) == (3, 1)
    assert "version 2 was held" in held.err
    assert "'promoted': False" in (root / "report.html").read_text()
    assert run(root).out.startswith("Nothing to do")

    set_quality(root, 90)
    assert "`tgls promote 3`" in run(root, "--no-promote").out
    assert run(root, "--no-promote").out.startswith("Nothing to do")
    assert champion(services, root) == 1
    assert [message["event"] for message in webhook] == ["promoted", "held", "waiting"]
    assert "`tgls promote 3`" in webhook[2]["text"]


def test_no_option_promotes_where_approval_is_manual(root, services):
    from tgls.flows import Options, retrain

    set_params(root, gate={"approval": "manual"})
    assert retrain(root, Options(promote=True), promote=True).status == "published"
    assert run(root).out.startswith("Nothing to do")
    assert champion(services, root) is None


@pytest.mark.parametrize("change", [{"accept_data": True}, {"options": {"accept_data": True}}])
def test_a_run_that_sets_one_option_keeps_the_deployments_others(services, tmp_path, change):
    from tgls.flows import Options, retrain
    from tgls.flows.schedule import deployment

    stored = deployment(tmp_path, "held-back", "0 3 * * 1", "UTC", Options(promote=False)).apply()
    started = services.prefect.create_flow_run_from_deployment(stored, parameters=change)
    options = Options.of(retrain.validate_parameters(started.parameters))
    assert options == Options(promote=False, accept_data=True)


def test_outages_lose_no_work_and_leave_the_champion(root, first, services, monkeypatch):
    assert run(root).code == 0
    shutil.copyfile(first.root / ".dvc/config", root / ".dvc/config")
    set_quality(root, 60)
    causes = {
        "PREFECT_API_URL": "Prefect",
        "MLFLOW_TRACKING_URI": "MLflow",
        "AWS_ENDPOINT_URL": "S3",
    }
    for variable, service in causes.items():
        with dead_address() as address, monkeypatch.context() as patch:
            patch.setenv(variable, address)
            done = run(root)
        assert (done.code, champion(services, root)) == (75, 1)
        assert f"error: {service} " in done.err
    again = run(root)
    assert (again.code, again.err.count("up to date"), champion(services, root)) == (0, 2, 2)


def test_events_go_to_the_present_server_and_not_to_an_earlier_one(services):
    """Or the process would hang at its exit, on events for a server that has gone."""
    from prefect.events.worker import EventsWorker

    from tgls.flows.connection import connected

    ours = os.environ["PREFECT_API_URL"]
    for url in (f"{ours}/", ours):
        with connected(url):
            assert dict(EventsWorker.instance().client_options)["api_url"] == url


def test_only_transient_failures_are_retried(root, services, webhook):
    (root / "evaluate.sh").write_text(
        "echo $TGLS_WORKERS >> tries\n"
        "case $(grep -c '' tries) in 1) exit 75;; 2) kill -9 $$;; 3) exit 2;; *) exit 1;; esac"
    )
    mistake = run(root, "--workers", "2")
    assert (mistake.code, (root / "tries").read_text()) == (2, "2\n2\n2\n")
    crash = run(root)
    assert crash.code.startswith("error: evaluate failed with exit status 1.")
    assert (root / "tries").read_text() == "2\n2\n2\n\n"
    assert statuses(services, root) == ["FAILED", "FINISHED", "FAILED"] * 2
    assert [(message["event"], message["step"]) for message in webhook] == [
        ("failed", "evaluate")
    ] * 2
    assert webhook[1]["reasons"] == ["evaluate failed with exit status 1."]


def test_an_alert_gives_the_stages_own_cause_and_links_to_its_run(root, services, webhook):
    (root / "evaluate.sh").write_text(
        f"mkdir -p {CAUSE.parent}; printf 'No GPU.' > {CAUSE}; exit 2"
    )
    assert run(root).code == 2
    ((page, reasons),) = [(message["prefect_url"], message["reasons"]) for message in webhook]
    assert reasons == ["No GPU."] and webhook[0]["text"].endswith(page)
    assert services.prefect.read_flow_run(page.rpartition("/")[2]).state.is_failed()


def test_webhook_gets_no_user_text_and_cannot_hide_the_cause(root, webhook, monkeypatch):
    (root / "data/corpus.txt").write_text("Dear Ann,a\n1,2\n")
    set_params(root, data={"text_column": "body"})
    assert "Dear Ann" in run(root).err
    assert "Ann" not in json.dumps(webhook[0])
    with dead_address() as address:
        monkeypatch.setenv("TGLS_WEBHOOK_URL", f"{address}/secret")
        done = run(root)
    assert (done.code, "Dear Ann" in done.err, "secret" in done.err) == (2, True, False)
    assert "warning: the webhook was not told (ConnectError)." in done.err


def test_a_damaged_model_is_restored_by_the_next_run(root):
    (root / "artifacts/model/quality").write_text("5\0")
    assert run(root).code == 0
    assert (root / "artifacts/model/quality").read_text() == "50"


def test_a_newer_pipeline_is_refused(root):
    graph = root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("pipeline_version: 2", "pipeline_version: 4"))
    done = run(root)
    assert done.code == 2
    assert "has pipeline version 4, and this release runs up to version 3" in done.err


def test_an_earlier_pipeline_trains_nothing_until_it_is_upgraded(root):
    graph = root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("pipeline_version: 2", "pipeline_version: 1"))
    done = run(root)
    assert (done.code, "Run `tgls upgrade`" in done.err, "[1/2]" in done.err) == (2, True, False)


def test_gpu_stages_hold_slots_and_others_do_not(services, tmp_path, monkeypatch):
    from tgls.flows.options import Options
    from tgls.flows.slots import limit_name
    from tgls.flows.stage import update_stage

    def taken():
        return services.prefect.read_global_concurrency_limit_by_name(limit_name()).active_slots

    seen = []
    monkeypatch.setattr("tgls.flows.stage.reproduce_stage", lambda *_: seen.append(taken()))
    for stage, slots in [("train_ce", 2), ("search_sa", 2), ("prepare", 2), ("train_ce", None)]:
        update_stage(tmp_path, stage, Options(gpu_slots=slots, workers=3), True)
    assert (seen, taken()) == ([1, 2, 0, 0], 0)


def test_a_server_of_our_own_frees_the_slots_of_a_killed_run(services):
    from tgls.flows.slots import free_all_slots, gpu_slot, limit_name

    services.prefect.upsert_global_concurrency_limit_by_name(limit_name(), 1)
    services.prefect.increment_concurrency_slots([limit_name()], 1, "concurrency")
    free_all_slots()
    with gpu_slot(1, Alarm(Path())):
        assert (
            services.prefect.read_global_concurrency_limit_by_name(limit_name()).active_slots == 1
        )


def test_a_slot_is_leased_on_disk_where_a_restart_finds_it(services):
    from tgls.flows.slots import gpu_slot

    with gpu_slot(1, Alarm(Path())):
        assert len(list((services.folder / "prefect/concurrency_leases").glob("*-*.json"))) == 1


def test_a_stuck_gpu_slot_raises_the_alarm_and_can_be_freed(services, webhook, monkeypatch):
    from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate

    from tgls.flows import slots

    def free_when_told():
        wait_for(lambda: webhook)
        freed = GlobalConcurrencyLimitUpdate(active_slots=0)
        services.prefect.update_global_concurrency_limit(name, freed)

    monkeypatch.setattr(slots, "ALARM_SECONDS", 0)
    monkeypatch.setattr("prefect.concurrency.services._get_retry_after_seconds", lambda _: 0.1)
    services.prefect.upsert_global_concurrency_limit_by_name(name := slots.limit_name(), 1)
    services.prefect.increment_concurrency_slots([name], 1, "concurrency")  # with no lease
    threading.Thread(target=free_when_told).start()
    with slots.gpu_slot(1, Alarm(Path(), "train_ce")):
        assert [(message["event"], message["step"]) for message in webhook] == [
            ("stuck", "train_ce")
        ]
    assert f"prefect gcl update {name} --active-slots 0" in webhook[0]["text"]


def test_schedule_is_a_deployment_with_no_slot_to_get_stuck(root, services, monkeypatch, capsys):
    from tgls.flows import retrain

    name = load_params(root / "params.yaml").gate.model_name
    earlier = {"concurrency_limit": 1, "parameters": {"options": {"promote": False}}}
    retrain.to_deployment(name, **earlier).apply()
    served = []
    monkeypatch.setattr("tgls.flows.schedule.serve", lambda one, **_: served.append(one.apply()))
    command = ["schedule", "--workspace", str(root), "--cron"]
    assert main([*command, "0 3 * * 1", "--timezone", "Asia/Tokyo", "--workers", "2"]) == 0
    deployment = services.prefect.read_deployment(served[0])
    schedule = deployment.schedules[0].schedule
    assert (schedule.cron, schedule.timezone) == ("0 3 * * 1", "Asia/Tokyo")
    assert deployment.global_concurrency_limit is None
    assert deployment.parameters == {"workspace": str(root), "workers": 2}
    assert main([*command, "weekly"]) == main([*command, "0 3 * * 1", "--timezone", "Mars"]) == 2
    assert "is not a schedule" in capsys.readouterr().err


@pytest.fixture
def origin(root, first, tmp_path):
    """A git address of the workspace, whose files are on S3 and whose last stage is stale."""
    shutil.copyfile(first.root / ".dvc/config", root / ".dvc/config")
    paid = f"mkdir -p {LEDGER}/key; echo paid >> {LEDGER}/key/whole.jsonl"
    (root / "evaluate.sh").write_text(f'{paid}\neval "$THEN"\n{EVALUATE}')
    git.commit(root, [".dvc/config", "evaluate.sh", "params.yaml"], "Pay for a reply")
    git_lines(tmp_path, "clone", "--quiet", "--bare", str(root), "origin.git")
    return tmp_path / "origin.git"


def cloned(origin, name):
    git_lines(origin.parent, "clone", "--quiet", origin.name, name)
    return origin.parent / name


@contextmanager
def worker(services, pool, folder, **variables):
    from prefect.client.schemas.actions import WorkPoolCreate

    services.prefect.create_work_pool(WorkPoolCreate(name=pool, type="process"))
    command = [sys.executable, "-m", "prefect", "worker", "start", "--pool", pool]
    variables = os.environ | variables | {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    with tethered(command, cwd=folder, env=variables) as process:
        yield psutil.Process(process.pid)
        process.kill()


def test_replies_outlive_the_clone_of_a_failed_run(origin, services, monkeypatch):
    from tgls.flows import retrain

    monkeypatch.setenv("THEN", "exit 2")
    with pytest.raises(UserError, match="evaluate stopped"):
        retrain(cloned(origin, "failed"), from_clone=True)
    monkeypatch.setenv("THEN", "")
    assert retrain(clone := cloned(origin, "next"), from_clone=True).status == "promoted"
    assert (clone / LEDGER / "key/whole.jsonl").read_text() == "paid\npaid\n"
    assert git_lines(clone, "status", "--porcelain") == []
    assert git.head(origin) == git.head(clone)
    assert not any("replies" in name for name in git.tracked(clone, ["data"]))


def test_a_clone_that_finds_the_models_slot_taken_says_so(origin, services, webhook):
    from tgls.flows import retrain

    clone = cloned(origin, "clone")
    name = f"tgls-retrain-{load_params(clone / 'params.yaml').gate.model_name}"
    services.prefect.upsert_global_concurrency_limit_by_name(name, 1)
    services.prefect.increment_concurrency_slots([name], 1, "concurrency")  # with no lease
    with pytest.raises(UserError, match="Another run is retraining"):
        retrain(clone, from_clone=True)
    assert f"prefect gcl update {name} --active-slots 0" in webhook[0]["text"]


def test_a_clone_that_fails_is_told_without_its_address(services, webhook, tmp_path, monkeypatch):
    from tgls.flows import steps

    monkeypatch.chdir(tmp_path)
    with pytest.raises(RuntimeError, match="Failed to clone"):
        steps.clone((tmp_path / "gone/secret.git").as_uri())
    assert webhook[0]["step"] == "clone" and "secret" not in json.dumps(webhook)


def test_a_run_killed_on_a_worker_is_told_closed_and_keeps_its_replies(
    origin, root, services, webhook, tmp_path
):
    name = load_params(root / "params.yaml").gate.model_name
    variables = {"TGLS_REPOSITORY": origin.as_uri(), "THEN": f"touch {tmp_path}/started; sleep 600"}
    with worker(services, "tgls", tmp_path, **variables) as process:
        deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
        subprocess.run(deploy, cwd=root, check=True)
        weekly = services.prefect.read_deployment_by_name("tgls-retrain/weekly")
        services.prefect.create_flow_run_from_deployment(weekly.id)
        wait_for((tmp_path / "started").exists)
        family = process.children(recursive=True)
        next(p for p in family if "tgls.ops.running.reproduce" in command_line(p)).parent().kill()
        (root / ".tgls").mkdir(exist_ok=True)
        (root / ".tgls/workspace-id").write_text(f"clone of {name}")
        wait_for(lambda: statuses(services, root) == ["KILLED", "FINISHED", "KILLED"])
    assert [(message["event"], message["step"]) for message in webhook] == [("failed", "evaluate")]
    assert "data/teacher-replies.dvc" in git.tracked(cloned(origin, "next"), ["data"])


def test_gpu_stages_go_to_their_own_pool(root, services, tmp_path):
    (root / "evaluate.sh").write_text(f"echo $WHERE > where\n{EVALUATE}")
    assert 'no work pool "gpu"' in run(root, "--gpu-pool", "gpu").err
    with worker(services, "gpu", tmp_path, WHERE="on the pool"):
        done = run(root, "--gpu-pool", "gpu")
    assert (done.code, (root / "where").read_text()) == (0, "on the pool\n")
    assert champion(services, root) == 1


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def inside_a_stage(root, *, own_server):
    """Yields `tgls run` and all its descendants."""
    (root / "evaluate.sh").write_text("sleep 600 & touch started; wait")
    (root / "started").unlink(missing_ok=True)
    variables = {
        k: v for k, v in os.environ.items() if not (own_server and k.startswith("PREFECT_"))
    }
    with subprocess.Popen(
        [sys.executable, "-m", "tgls", "run", "--workspace", root.name],
        cwd=root.parent,
        env=variables,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            deadline = time.monotonic() + 600
            while not (root / "started").exists():
                assert time.monotonic() < deadline
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.1)
            yield process, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()


def test_kills_leave_no_orphan_and_the_next_run_reclaims_all(root, services):
    with inside_a_stage(root, own_server=True) as (process, descendants):
        commands = [word for child in descendants for word in command_line(child)]
        assert {"sleep", "prefect"} <= set(commands)
        assert "Another `tgls run`" in run(root).err
        process.kill()
    assert survivors(descendants) == []
    assert statuses(services, root) == ["RUNNING", "FINISHED", "RUNNING"]

    # Reaching the stage again shows that the lock was reclaimed.
    (root / "dvc.lock").write_text((root / "dvc.lock").read_text()[:150])
    with inside_a_stage(root, own_server=False) as (process, descendants):
        process.terminate()
        _, err = process.communicate()
    assert survivors(descendants) == []
    assert process.returncode == 130
    assert "dvc.lock was damaged" in err
    assert err.endswith("up to date\n[2/2] evaluate\nInterrupted. Finished work is kept.\n")
    assert statuses(services, root) == ["KILLED", "FINISHED", "KILLED"] * 2

    (root / "evaluate.sh").write_text(EVALUATE)
    assert (run(root).code, champion(services, root)) == (0, 1)
