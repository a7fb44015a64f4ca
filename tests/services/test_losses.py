"""No move, copy, outage, kill or damaged file costs a model that rollback needs."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from mlflow import MlflowClient
from toy import files_under
from toy_registry import (
    PLAIN,
    SECRET,
    champion,
    command,
    consider,
    crown,
    fresh_copy,
    killed,
    registry,
    settings,
    spoil,
    stored,
    train,
)

from tgls.corpus.forgetting import request_keys
from tgls.errors import Unavailable, UserError
from tgls.ops.forget.request import record_request
from tgls.ops.registry import connection, leftovers
from tgls.ops.registry.audit import audit
from tgls.ops.registry.connection import open_experiment
from tgls.ops.registry.deleting import may_delete
from tgls.ops.registry.fetch import fetch, is_recalled
from tgls.ops.registry.publishing import publish
from tgls.ops.registry.rollback import roll_back
from tgls.ops.registry.versions import SIDE, local_path
from tgls.ops.running.saving import commit_results
from tgls.ops.workspace import git
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.remotes import require_answer
from tgls.ops.workspace.root import locked
from tgls.runtime.files import write_records
from tgls.store.forgotten import Forgotten, add_forgotten, read_forgotten, sentence_key
from tgls.store.layout import FORGOTTEN, LEDGER, PROPOSALS, VERDICTS
from tgls.store.secret import SECRET_FILE


@pytest.fixture
def root(tmp_path_factory, tmp_path, monkeypatch):
    return fresh_copy(tmp_path_factory, tmp_path, monkeypatch)


@pytest.fixture
def answer(capsys):
    """Runs a command that must succeed, and returns its JSON."""

    def run(root, *arguments):
        capsys.readouterr()
        assert command(root, *map(str, arguments), "--json") == 0
        return json.loads(capsys.readouterr().out)

    return run


def request(root, text):
    (file := root.with_name("request.txt")).write_text(text)
    return file


def as_released(root, number, release):
    """Stores a version as an earlier release did, with its side files in its run."""
    own = registry(root)
    version, client = own.get(number), own.client
    run = client.get_run(version.run_id).info
    folder = local_path(f"{run.artifact_uri}/published/{version.model_id}")
    folder.parent.mkdir(parents=True)
    local_path(own.side_folder(version)).rename(folder)
    client.delete_model_version_tag("tgls", str(number), SIDE)
    if release == 1:
        pyfunc = local_path(version.source).rename(folder / "pyfunc")
        client.delete_logged_model(version.logged_model)
        with closing(sqlite3.connect(root / "mlflow.db")) as database, database:
            change = (
                "UPDATE model_versions SET source = ?1, storage_location = ?1 WHERE version = ?2"
            )
            database.execute(change, (pyfunc.as_uri(), number))


def collect_garbage(root, number):
    """What `mlflow gc` does to the run of a version, once that run is deleted."""
    client, run_id = registry(root).client, registry(root).get(number).run_id
    shutil.rmtree(local_path(client.get_run(run_id).info.artifact_uri), ignore_errors=True)
    client._tracking_client.store._hard_delete_run(run_id)


def test_a_moved_workspace_of_any_release_works_in_its_new_place(root, answer):
    crown(root, 1, 2, 3)
    as_released(root, 1, release=1)
    as_released(root, 2, release=2)
    moved = root.rename(root.with_name("moved to 50%"))
    assert answer(moved, "prune")["kept"] == [1, 2, 3, 4]
    assert answer(moved, "audit", 1)["params"]["gate"]["model_name"] == "tgls"
    found = answer(moved, "forget", request(moved, SECRET))
    assert ([v["version"] for v in found["versions"]], found["unread"]) == ([2], [])
    assert answer(moved, "rollback")["champion"] == 1
    assert (fetch("models:/tgls@champion", moved) / "quality").read_text() == "50"
    train(moved, 80, PLAIN)
    assert stored(moved, publish(moved, settings(moved))).is_relative_to(moved)
    assert answer(moved, "prune")["deleted"] == [2, 3, 4] and not root.exists()
    assert len(list(moved.glob("mlruns/**/learned.jsonl"))) == 2


@pytest.mark.parametrize("mlruns", ["copied", "left out", "linked"])
def test_nothing_in_a_copy_changes_its_original(root, answer, monkeypatch, mlruns):
    crown(root, 1, 2, 3)
    cached, copy = fetch("models:/tgls/1", root), root.with_name("twin")
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns("mlruns" * (mlruns != "copied")))
    if mlruns == "linked":
        (copy / "mlruns").symlink_to(root / "mlruns")
    before = files_under(root)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{copy}/mlflow.db")
    pruned = answer(copy, "prune", "--keep", 0)
    assert pruned["deleted" if mlruns == "copied" else "foreign"] == [1, 2]
    answer(copy, "forget", request(copy, PLAIN[0]), "--delete")
    assert files_under(root) == before and cached.exists()


def test_a_shared_database_follows_a_move_and_not_a_copy(root, answer, monkeypatch, tmp_path):
    crown(root, 1, 2)
    shared = (root / "mlflow.db").rename(tmp_path / "shared.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shared}")
    copy = shutil.copytree(root, tmp_path / "twin")
    assert answer(copy, "prune", "--keep", 0)["foreign"] == [1, 3]
    train(copy, 80, PLAIN)
    assert stored(copy, publish(copy, settings(copy))).is_relative_to(copy)
    moved = root.rename(tmp_path / "moved")
    assert stored(moved, 1).is_relative_to(moved) and stored(moved, 5).is_relative_to(copy)
    assert open_experiment(moved)[1] != open_experiment(copy)[1]


def test_files_that_are_only_away_are_never_pruned(root, answer, capsys):
    crown(root, 1, 2, 3)
    (root / "mlruns").rename(root / "away")
    pruned = answer(root, "prune", "--keep", 0)
    assert (pruned["deleted"], pruned["missing"]) == ([], [1, 2])
    assert command(root, "rollback") == 2 and "2 cannot be found" in capsys.readouterr().err
    (root / "away").rename(root / "mlruns")
    assert answer(root, "rollback")["champion"] == 2


def test_a_prune_that_was_killed_is_finished_by_the_next(root, answer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "delete_model_version", killed)
        assert command(root, "prune") == 130
    assert answer(root, "prune")["deleted"] == [1, 2, 3]


def test_prune_spares_a_version_that_another_model_has_copied(root, answer):
    registry(root).client.create_registered_model("production")
    registry(root).client.create_model_version("production", "models:/tgls/2")
    assert answer(root, "prune")["deleted"] == [1, 3]


def test_prune_spares_files_that_only_a_copy_or_another_registry_names(root, answer, monkeypatch):
    monkeypatch.setattr(leftovers, "LONGEST_UPLOAD_SECONDS", 0)
    client, files = registry(root).client, stored(root, 2)
    client.copy_model_version("models:/tgls/2", "production")
    client.delete_model_version("tgls", "2")
    assert answer(root, "prune", "--dry-run")["leftovers"] == 0
    client.delete_registered_model("tgls")
    assert answer(root, "prune")["leftovers"] == 0 and files.exists()


def test_a_workspace_does_not_own_the_files_of_one_inside_it(root):
    (inner := root / "inner").mkdir()
    (inner / "dvc.yaml").touch()
    assert not may_delete(registry(root), (inner / "mlruns/1").as_uri(), root)


def test_damage_in_the_workspace_or_the_cache_does_not_reach_the_registry(root):
    (old := stored(root, 4) / "model.safetensors").unlink()
    old.hardlink_to(root / "artifacts/model/model.safetensors")  # as an earlier release left it
    publish(root, settings(root))
    spoil(root / "artifacts/model/model.safetensors")
    (root / "artifacts/model/model.safetensors").unlink()
    train(root, 80, PLAIN)
    publish(root, settings(root))
    for folder in (root / "artifacts/model", fetch("models:/tgls/5", root)):
        spoil(folder / "model.safetensors")
    assert all(
        (fetch(f"models:/tgls/{n}", root) / "model.safetensors").read_bytes() for n in (4, 5)
    )


@pytest.mark.parametrize("file", ["model.safetensors", "tgls.json"])
def test_a_damaged_version_is_passed_over_though_the_cache_has_it_whole(root, answer, file):
    crown(root, 1, 2, 3)
    spoil(stored(root, 2) / file)
    assert answer(root, "prune", "--keep", 1)["deleted"] == []
    event, passed_over = roll_back(root, "tgls")
    assert (event.after, passed_over) == (1, ["the files of version 2 are damaged"])
    with pytest.raises(UserError, match="are damaged"):
        consider(root, 2)


def test_deleting_its_run_costs_a_version_nothing(root, answer):
    crown(root, 1, 2)
    for number in (1, 2, 3):
        collect_garbage(root, number)
    add_forgotten(root / FORGOTTEN, request_keys("Bo Reed"))
    crown(root, 3)
    assert answer(root, "prune", "--keep", 1)["deleted"] == [1]
    assert answer(root, "rollback")["champion"] == 2


def test_an_old_version_whose_run_is_gone_blocks_nothing(root, answer):
    crown(root, 1, 2)
    for number in (2, 3):
        as_released(root, number, release=2)
        collect_garbage(root, number)
    assert answer(root, "prune")["deleted"] == [3] and audit(root, "models:/tgls/2")["params"] == {}
    add_forgotten(root / FORGOTTEN, request_keys("Bo Reed"))
    train(root, 80, PLAIN)
    assert consider(root, publish(root, settings(root))).difference["value"] == 20
    event, [reason] = roll_back(root, "tgls")
    assert event.after == 1 and "version 2 has lost its record" in reason


def test_prune_removes_what_a_killed_upload_left(root, answer, monkeypatch):
    train(root, 80, PLAIN)
    before = files_under(root / "mlruns")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # A kill cleans nothing up.
        patch.setattr(MlflowClient, "finalize_logged_model", killed)
        publish(root, settings(root))
    assert answer(root, "prune")["leftovers"] == 1
    assert files_under(root / "mlruns").keys() <= before.keys()
    assert not (root / ".tgls/publishing").exists() and answer(root, "prune")["leftovers"] == 0


def test_forget_deletes_all_but_what_is_in_use_and_then_the_rest(root, answer):
    train(root, 80, [*PLAIN, SECRET])
    crown(root, 2, publish(root, settings(root)))
    client, experiment = open_experiment(root)
    client.log_text(client.create_run(experiment).info.run_id, SECRET, "report.html")
    for file in map(
        root.joinpath, (".tgls/shard.jsonl", LEDGER / "replies.jsonl", PROPOSALS, VERDICTS)
    ):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"source": SECRET}))
    cached, name = fetch("models:/tgls/2", root), request(root, "Ada Quill")

    found = answer(root, "forget", name, "--delete")
    assert (found["deleted_versions"], champion(root), cached.exists()) == ([2, 5], None, False)
    assert sorted((copy["kind"], copy["of"] or copy["place"]) for copy in found["copies"]) == [
        ("artifacts", str(PROPOSALS)),
        ("artifacts", str(VERDICTS)),
        ("cache", "artifacts/model/model.safetensors"),
        ("cache", "data/corpus.csv"),
        ("data", "data/corpus.csv"),
        ("scratch", f"{LEDGER}/replies.jsonl"),
        ("weights", "artifacts/model"),
    ]
    assert git.changed(root, ["."]) == []

    shutil.rmtree(root / LEDGER)
    (root / PROPOSALS).unlink()
    (root / VERDICTS).unlink()
    train(root, 81, PLAIN)
    crown(root, publish(root, settings(root)))
    assert answer(root, "forget", name, "--delete")["copies"] == []
    contents = files_under(root.parent)
    assert [path for path, data in contents.items() if b"Quill" in data] == [name]
    assert not any(data.startswith((b"60 ", b"80 ")) for data in contents.values())


def test_a_recall_reaches_copies_and_outlasts_a_run_and_an_outage(root, monkeypatch, capsys):
    crown(root, 1, 2)
    registry(root).client.copy_model_version("models:/tgls/2", "production")
    addresses = ["models:/tgls/2", "models:/production/1"]
    cached = fetch("models:/tgls@champion", root)
    with locked(root):
        assert command(root, "forget", str(request(root, SECRET)), "--delete") == 2
    assert "Version 1 is the champion again" in capsys.readouterr().err and champion(root) == 1
    assert cached.exists() and not is_recalled("models:/tgls/1", root)
    for address in addresses:
        assert is_recalled(address, root)
        with pytest.raises(UserError, match="must be forgotten"):
            fetch(address, root)
    monkeypatch.setattr(connection, "open_store", Mock(side_effect=Unavailable("It is down.")))
    for address in ("models:/tgls@champion", "models:/tgls/2"):
        with pytest.raises(Unavailable):
            fetch(address, root)


def test_forget_keeps_a_version_listed_while_its_files_are_away(root, answer):
    crown(root, 2)
    (root / "mlruns").rename(root / "away")
    found = answer(root, "forget", request(root, SECRET), "--delete")
    assert ([v["version"] for v in found["versions"]], champion(root)) == ([2], None)
    (root / "away").rename(root / "mlruns")
    assert answer(root, "forget", request(root, SECRET), "--delete")["deleted_versions"] == [2]
    train(root, 60, PLAIN)  # The same weights, made without the sentence.
    crown(root, publish(root, settings(root)))


def test_forget_says_so_if_the_registry_of_earlier_runs_is_not_here(root, capsys):
    (root / "intake.json").touch()
    commit_results(root, "1")
    (root / "mlflow.db").unlink()
    assert command(root, "forget", str(request(root, SECRET)), "--delete") == 75
    assert "There is no model registry" in capsys.readouterr().err


def test_a_clone_gets_the_requests_keyed_and_ignores_the_secret(tmp_path, monkeypatch):
    monkeypatch.delenv("TGLS_FORGET_SECRET", raising=False)
    (root := tmp_path / "workspace").mkdir()
    git.init(root)
    (root / ".gitignore").write_text("/data/\n.tgls*\n")
    key = sentence_key(SECRET)
    write_records(root / FORGOTTEN, "tgls-forgotten", [{"key": key}], version=2)
    assert record_request(root, Forgotten({key})) == 0
    subprocess.run(["git", "clone", "--quiet", root, clone := tmp_path / "clone"], check=True)
    assert key not in (clone / FORGOTTEN).read_text() and not (clone / SECRET_FILE).exists()
    shutil.copy(root / SECRET_FILE, clone / SECRET_FILE)
    assert read_forgotten(clone / FORGOTTEN).holds(SECRET) and git.changed(clone, ["."]) == []


@pytest.mark.parametrize("arguments", [["publish"], ["prune"], ["forget", "request.txt"]])
def test_a_read_only_workspace_is_named(root, monkeypatch, capsys, arguments):
    monkeypatch.chdir(request(root, SECRET).parent)
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    assert command(root, *arguments) == 2
    assert f"you may not write to {root}" in capsys.readouterr().err


def test_any_refused_file_is_named(tmp_path):
    expected = pytest.raises(UserError, match=r"Cannot use /ws/dvc\.lock: Read-only")
    with expected, naming_full_disk(tmp_path):
        raise OSError(errno.EROFS, "Read-only file system", "/ws/dvc.lock")


@pytest.mark.parametrize("variable", ["TGLS_CACHE", "TMPDIR"])
@pytest.mark.parametrize("names_the_file", [True, False])
def test_the_folder_that_is_full_is_named(tmp_path, monkeypatch, variable, names_the_file):
    (full := tmp_path / "full").mkdir()
    monkeypatch.setenv(variable, str(full))
    monkeypatch.setattr(shutil, "disk_usage", lambda p: SimpleNamespace(free=2**30 * (p != full)))
    names = ["source", None, str(full / "a/b")] * names_the_file
    with pytest.raises(UserError, match=f"full under {full},.*\n.*{variable}"):  # noqa: SIM117
        with naming_full_disk(tmp_path):
            raise OSError(errno.ENOSPC, "No space left on device", *names)


def test_a_local_remote_that_is_away_is_not_made(tmp_path):
    remote = tmp_path / "share"
    for make in (remote.mkdir, (remote / "files").mkdir):
        with pytest.raises(UserError, match="may not be mounted"):
            require_answer({"url": str(remote)})
        make()
    require_answer({"url": str(remote)})
