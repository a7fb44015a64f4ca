"""New data, from the workspace, a path or a real S3 server; and what DVC makes of a workspace."""

import json
import os
import shutil

import pytest
from services import dead_address, s3_server
from toy import QUESTIONS, files_under, git_lines, make_workspace, set_params, write_lines

from tgls.config import IntakeParams, load_params
from tgls.errors import Held, Unavailable, UserError
from tgls.ops.intake import s3
from tgls.ops.intake.counts import CorpusCounts, jumps
from tgls.ops.intake.new_data import take_in
from tgls.ops.running.saving import commit_results

LIMITS = IntakeParams(
    source=None, max_volume_change=2, max_dropped_rise=0.1, max_duplicate_rise=0.2
)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_workspace(tmp_path_factory.mktemp("template"))


@pytest.fixture
def root(template, tmp_path):
    return shutil.copytree(template, tmp_path / "workspace")


@pytest.fixture(scope="module")
def bucket(tmp_path_factory, rclone):
    folder = tmp_path_factory.mktemp("s3")
    with s3_server(rclone, folder):
        yield folder / "bucket"


def intake(root, accept=False):
    return take_in(root, load_params(root / "params.yaml"), accept=accept, refresh_snapshot=False)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ((200, 30, 20), None),
        ((50, 0, 0), None),
        ((201, 0, 0), "from 100 to 201, a factor of 2.01"),
        ((49, 0, 0), "from 100 to 49, a factor of 2.04"),
        ((100, 21, 10), "dropped rows rose from 10.0% to 21.0%"),
        ((100, 10, 31), "duplicates rose from 10.0% to 31.0%"),
    ],
)
def test_jumps_are_measured_against_the_last_accepted_counts(after, expected):
    before, now = CorpusCounts(100, 10, 10, "a", {}), CorpusCounts(*after, "b", {})
    assert [expected in reason for reason in jumps(before, now, LIMITS)] == [True] * bool(expected)
    assert jumps(before, now, IntakeParams(**dict.fromkeys(IntakeParams.model_fields))) == []


def test_edits_in_data_face_the_same_checks_until_accepted(root):
    write_lines(root / "data/corpus.txt", QUESTIONS[:100] + QUESTIONS[:50])
    for _ in range(2):
        with pytest.raises(Held, match=r"duplicates rose from 0.0% to 33.3%"):
            intake(root)
    assert git_lines(root, "status", "--porcelain") == []
    assert intake(root, accept=True) == ["New data: 150 read, against 100."]
    assert intake(root) == []
    assert git_lines(root, "diff", "--name-only") == ["data/corpus.txt.dvc", "intake.json"]


def test_new_settings_move_the_baseline_and_hold_nothing(root):
    set_params(root, data={"max_words": 7})
    assert intake(root) == []
    assert json.loads((root / "intake.json").read_text())["counts"]["dropped"] > 15
    write_lines(root / "data/corpus.txt", QUESTIONS[:101])
    assert intake(root) == ["New data: 101 read, against 100."]


def test_newly_named_file_is_tracked_and_committed_as_a_hash(root):
    (root / "data/pairs.tsv").write_text("source\treference\nWhere is it now?\tWhere is it?\n")
    (root / "data/stray.txt").write_text("private")
    set_params(root, data={"pairs": "data/pairs.tsv"})
    intake(root)
    commit_results(root, "id")
    committed = git_lines(root, "show", "--name-only", "--format=")
    assert committed == ["data/.gitignore", "data/pairs.tsv.dvc", "params.yaml"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("../absent.txt", "nothing at intake.source"),
        ("../export.csv", "Set data.corpus to data/export.csv"),
        ("../short.txt", r"^\.\./short.txt has 5 usable sentences"),
    ],
)
def test_unusable_source_leaves_the_data(root, source, message):
    write_lines(root.parent / "export.csv", QUESTIONS[:100])
    write_lines(root.parent / "short.txt", QUESTIONS[:5])
    set_params(root, intake={"source": source})
    before = files_under(root / "data")
    with pytest.raises(UserError, match=message):
        intake(root, accept=True)
    assert files_under(root / "data") == before


def test_source_does_not_overwrite_an_edit_unasked(root):
    write_lines(root.parent / "export.txt", QUESTIONS[:110])
    write_lines(root / "data/corpus.txt", QUESTIONS[:99])
    set_params(root, intake={"source": "../export.txt"})
    with pytest.raises(UserError, match="was edited"):
        intake(root)
    intake(root, accept=True)
    assert (root / "data/corpus.txt").read_text().splitlines() == QUESTIONS[:110]


def test_prefix_is_listed_in_pages_and_only_changes_are_fetched(root, bucket, monkeypatch):
    monkeypatch.setattr(s3, "PAGE_SIZE", 2)
    fetched, download = [], s3._download
    monkeypatch.setattr(s3, "_download", lambda *a: fetched.append(a[2]) or download(*a))
    for day in range(5):
        write_lines(bucket / f"logs/day {day}/é.txt", QUESTIONS[day * 20 : day * 20 + 20])
    write_lines(bucket / "logs-old/a.txt", QUESTIONS)
    set_params(root, intake={"source": "s3://bucket/logs"}, data={"corpus": "data/logs"})
    assert (intake(root), len(fetched)) == (["New data: 100 read, against 100."], 5)
    assert (intake(root), len(fetched)) == ([], 5)

    shutil.rmtree(bucket / "logs/day 0")
    write_lines(bucket / "logs/day 1/é.txt", QUESTIONS[200:230])
    assert intake(root) == ["New data: 90 read, against 100."]
    assert fetched[5:] == ["logs/day 1/é.txt"]
    assert sorted(os.listdir(root / "data/logs")) == ["day 1", "day 2", "day 3", "day 4"]  # noqa: PTH208


def test_s3_failures_name_their_cause(bucket, tmp_path, monkeypatch):
    write_lines(bucket / "one.txt", ["One."])
    assert s3.mirror("s3://bucket/one.txt", tmp_path).read_text() == "One.\n"
    with pytest.raises(UserError, match="There is nothing at s3://bucket/one"):
        s3.mirror("s3://bucket/one", tmp_path)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(UserError, match="credentials"):
        s3.mirror("s3://bucket/one.txt", tmp_path)
    with dead_address() as address, pytest.raises(Unavailable, match="S3 did not answer"):
        monkeypatch.setenv("AWS_ENDPOINT_URL", address)
        s3.mirror("s3://bucket/one.txt", tmp_path)
    assert (tmp_path / "objects/one.txt").exists()
