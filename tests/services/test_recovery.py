"""What DVC and git make of a workspace after a change, a kill or a full disk."""

import errno
import json
import os
import shutil

import pytest
import yaml
from toy import files_under, git_lines, make_workspace, set_params

from tgls.config import load_params
from tgls.errors import UserError
from tgls.ops.running.runner import reproduce_stage
from tgls.ops.running.saving import track_data
from tgls.ops.workspace import git
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.graph import forget_removed_rounds, stages_in_order, stale_stages
from tgls.ops.workspace.recovery import recover
from tgls.ops.workspace.root import RESULTS


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = make_workspace(tmp_path_factory.mktemp("trained"))
    set_params(root, rounds={"r1": "ce", "r2": "r1"})
    assert reproduce_stage(root, "train")
    assert reproduce_stage(root, "evaluate")
    (root / ".tgls").mkdir()
    return root


@pytest.fixture
def root(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "workspace")


def test_stale_stages_are_the_changed_ones_and_those_after_them(root):
    assert stale_stages(root) == []
    (root / "artifacts/model/quality").unlink()
    assert stale_stages(root) == ["evaluate"]
    shutil.copyfile(root / "model/quality", root / "artifacts/model/quality")
    set_params(root, train_ce={"epochs": 9})
    assert sorted(stale_stages(root)) == ["evaluate", "train@r1", "train@r2"]


def test_stale_stages_see_new_code_and_change_no_file(root):
    (root / "dvc.yaml").write_text(
        "vars: [{pipeline_version: 2}]\n"
        "stages:\n  code: {cmd: tgls fingerprint code, always_changed: true, outs: [code/mine]}\n"
        "  mine: {cmd: 'true', deps: [code/mine]}\n"
    )
    assert reproduce_stage(root, "code")
    assert reproduce_stage(root, "mine")
    assert stale_stages(root) == []
    # As an earlier release would have left it.
    lock = yaml.safe_load((root / "dvc.lock").read_text())
    lock["stages"]["mine"]["deps"][0]["md5"] = "0" * 31 + "a"
    (root / "dvc.lock").write_text(yaml.safe_dump(lock))
    shutil.rmtree(root / "code")
    assert stale_stages(root) == ["mine"]
    assert not (root / "code").exists()


def test_removed_round_leaves_no_files_and_no_lock_entry(root):
    (root / "artifacts/generators/unfinished").mkdir()
    set_params(root, rounds={"r1": "ce"})
    removed = forget_removed_rounds(root, stages_in_order(root))
    assert [str(path.relative_to(root)) for path in removed] == [
        "artifacts/generators/r2",
        "artifacts/generators/unfinished",
        "metrics/train-r2.json",
        "plots/train-r2.csv",
    ]
    assert not any(path.exists() for path in removed)
    assert "train@r2" not in (root / "dvc.lock").read_text()
    assert stale_stages(root) == ["evaluate"]


def test_search_is_offered_its_earlier_results(root):
    (root / "dvc.yaml").write_text(
        "stages: {search_sa: {outs: [artifacts/pseudo_references.jsonl], cmd: "
        "cp .tgls/scratch/search_sa/previous.jsonl artifacts/pseudo_references.jsonl}}"
    )
    (root / "artifacts/pseudo_references.jsonl").write_text("pulled")
    assert reproduce_stage(root, "search_sa")
    assert (root / "artifacts/pseudo_references.jsonl").read_text() == "pulled"


def test_lock_that_was_never_committed_is_rebuilt_from_the_run_cache(root, capfd):
    (root / "dvc.lock").write_text("")
    assert recover(root) == ["dvc.lock was damaged, and is now as in the last commit."]
    reproduce_stage(root, "train")
    assert "training" not in capfd.readouterr().err
    assert stale_stages(root) == ["evaluate"]


@pytest.mark.parametrize("name", ["dvc.lock", "data/corpus.txt.dvc"])
def test_a_cut_file_is_restored_or_still_readable(root, name):
    git.commit(root, RESULTS, "Results")
    whole = (root / name).read_text()
    for length in range(0, len(whole), len(whole) // 4):
        (root / name).write_text(whole[:length])
        recover(root)
        assert (root / name).read_text() == whole or whole[:length].endswith("\n")
        stages_in_order(root)


def test_new_data_is_tracked_without_ever_leaving_its_place(root):
    with (root / "data/corpus.txt").open("a") as corpus:
        corpus.write("Is this row new?\n")
        corpus.flush()
        track_data(root, load_params(root / "params.yaml").data)
        assert os.path.samestat(os.fstat(corpus.fileno()), (root / "data/corpus.txt").stat())
    assert git.changed(root, ["data"]) == ["data/corpus.txt.dvc"]


def test_data_that_does_not_fit_in_the_cache_stops_the_run_and_is_tracked_later(root):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (root / "data/corpus.txt").write_text("Is this row new?\n")
    data = load_params(root / "params.yaml").data
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dvc_objects.fs.system.reflink", full)
        patch.setattr("shutil.copyfile", full)
        with pytest.raises(UserError, match="The disk is full"), naming_full_disk(root):
            track_data(root, data)
    track_data(root, data)
    assert b"Is this row new?\n" in files_under(root / ".dvc/cache").values()


def test_dvcs_claims_are_cleared_only_if_their_holder_is_gone(root):
    rwlock = root / ".dvc/tmp/rwlock"
    rwlock.write_text(json.dumps({"write": {"artifacts/model": {"pid": os.getpid(), "cmd": "x"}}}))
    recover(root)
    assert rwlock.exists()
    os.utime(rwlock, (0, 0))  # Older than this process, which merely has the holder's id.
    recover(root)
    assert not rwlock.exists()
    rwlock.write_text('{"wri')
    recover(root)
    assert not rwlock.exists()


def test_gits_lock_is_cleared_only_if_it_was_ours(root, monkeypatch):
    monkeypatch.setattr(git, "PATIENCE_SECONDS", 0)
    (root / ".git/index.lock").touch()
    recover(root)
    with pytest.raises(UserError, match=r"index\.lock"):
        git.commit(root, RESULTS, "Results")
    (root / ".git/tgls-committing").touch()
    recover(root)
    git.commit(root, RESULTS, "Results")
    assert git_lines(root, "log", "-1", "--format=%s") == ["Results"]


def test_full_disk_is_named_whatever_error_it_is_wrapped_in(tmp_path):
    with pytest.raises(UserError, match="The disk is full"), naming_full_disk(tmp_path):
        raise RuntimeError from OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(KeyError), naming_full_disk(tmp_path):
        raise KeyError
    with pytest.raises(UserError, match="in the cache"), naming_full_disk(tmp_path):
        try:
            raise OSError(errno.ENOSPC, "No space left on device")
        except OSError:
            raise UserError("There is no room in the cache.") from None
