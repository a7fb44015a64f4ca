"""Stage 1's search: resumed, grown, and spread over Dask's workers."""

import shutil
import tracemalloc
from functools import partial

import dask
import psutil
import pytest
from services import command_line, dead_address
from tiny import edit_params, positives, train

from tgls.errors import Unavailable, UserError
from tgls.method.searcher import Outcome, Searcher
from tgls.stages.shards import search_in_shards
from tgls.stages.workers import Job, search_shards
from tgls.store.forgotten import Forgotten
from tgls.store.layout import REFERENCES, SCRATCH

SHARDS = SCRATCH / "search_sa"


@pytest.fixture
def root(paraphraser, tmp_path):
    """Ready for a search that it has never made."""
    copy = shutil.copytree(paraphraser, tmp_path / "copy")
    shutil.rmtree(copy / SCRATCH)
    return copy


def search(root, shards_allowed=None):
    """Returns the sources that had to be searched."""
    shards, real = [], Searcher.search

    def counting(self, shard, *rest):
        if len(shards) == shards_allowed:
            raise KeyboardInterrupt
        shards.append(shard)
        return real(self, shard, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Searcher, "search", counting)
        train(root, ["prepare", "search_sa"])
    return [source for shard in shards for source in shard]


def interrupt(root):
    with pytest.raises(KeyboardInterrupt):
        search(root, shards_allowed=2)


def test_a_resumed_search_redoes_nothing_and_matches_an_unbroken_one(root, paraphraser):
    interrupt(root)
    assert search(root) == [source for source, _ in positives(paraphraser)][32:]
    assert (root / REFERENCES).read_bytes() == (paraphraser / REFERENCES).read_bytes()
    assert sum(bool(found) for _, found in positives(root)) > 20


def test_the_shard_size_does_not_change_the_draws(root, paraphraser):
    edit_params(root, {"search_sa.shard_size": 50})
    search(root)
    assert positives(root) == positives(paraphraser)


def test_a_truncated_shard_is_searched_again(root, paraphraser, capsys):
    interrupt(root)
    shard = next((root / SHARDS).iterdir())
    shard.write_bytes(shard.read_bytes()[:-20])
    assert len(search(root)) == len(positives(paraphraser)) - 16
    assert f"{shard.name} is damaged" in capsys.readouterr().err
    assert positives(root) == positives(paraphraser)


@pytest.mark.parametrize("change", ["settings", "files"])
def test_work_from_other_inputs_is_not_reused(root, paraphraser, change):
    interrupt(root)
    if change == "settings":
        edit_params(root, {"objective.fluency": 0.7})
    else:
        (root / "artifacts/lm/note").write_text("other weights")
    assert len(search(root)) == len(positives(paraphraser))


def test_new_rows_cost_only_their_own_search_and_give_what_a_cold_run_gives(root, questions):
    before = search(root)
    with (root / "data/corpus.txt").open("a") as corpus:
        corpus.writelines(f"{question}\n" for question in questions[120:132])
    assert sorted(search(root)) == sorted(questions[120:132])
    warm = positives(root)
    shutil.rmtree(root / SCRATCH)
    assert len(search(root)) == len(before) + 12
    assert positives(root) == warm


def test_two_workers_give_what_one_process_gives_though_one_is_killed(
    root, paraphraser, monkeypatch
):
    from tgls.stages import shards

    others, killed, real = psutil.Process().children(), [], shards.write_outcomes

    def kill_a_worker_at_the_first_shard(*arguments, **options):
        if not killed:
            children = [child for child in psutil.Process().children() if child not in others]
            workers = [one for one in children if "--multiprocessing-fork" in command_line(one)]
            assert len(workers) == 2
            workers[0].kill()
            killed.append(workers[0])
        real(*arguments, **options)

    monkeypatch.setattr(shards, "write_outcomes", kill_a_worker_at_the_first_shard)
    monkeypatch.setenv("TGLS_WORKERS", "2")
    assert search(root) == []  # None in this process.
    assert killed
    assert positives(root) == positives(paraphraser)


def test_a_scheduler_is_used_by_its_address(root, paraphraser, monkeypatch):
    from distributed import LocalCluster

    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(processes=False, protocol="tcp", host="127.0.0.1", **options) as cluster:
        monkeypatch.setenv("TGLS_SCHEDULER", cluster.scheduler_address)
        search(root)
        assert cluster.workers[0].state.executed_count == 7
    assert positives(root) == positives(paraphraser)


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_cluster_that_is_lost_midway_is_named(quick, cpu, monkeypatch, lost):
    from distributed import LocalCluster, wait

    def lose_it_and_wait(*arguments, **options):
        monkeypatch.setattr("distributed.wait", wait)
        cluster.sync((cluster.workers[0] if lost == "worker" else cluster.scheduler).close)
        return wait(*arguments, **options)

    monkeypatch.setattr("tgls.stages.workers.WAIT_SECONDS", 1)
    monkeypatch.setattr("distributed.wait", lose_it_and_wait)
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(processes=False, protocol="tcp", host="127.0.0.1", **options) as cluster,
    ):
        cluster.workers[0].state.nthreads = 0  # It takes no shard, so none can finish first.
        monkeypatch.setenv("TGLS_SCHEDULER", cluster.scheduler_address)
        with pytest.raises(Unavailable, match="Dask"):
            list(search_shards(Job("search_sa", print, quick, {}), "key", [["a"]], cpu))


def test_a_dead_scheduler_and_a_bad_count_are_named(root, monkeypatch):
    monkeypatch.setattr("tgls.stages.workers.WAIT_SECONDS", 1)
    with dead_address() as address, pytest.raises(Unavailable, match="does not answer"):
        monkeypatch.setenv("TGLS_SCHEDULER", address.replace("http", "tcp"))
        search(root)
    monkeypatch.setenv("TGLS_WORKERS", "two")
    with pytest.raises(UserError, match="whole number"):
        search(root)


def test_outcomes_are_not_held_in_memory(tmp_path, quick, cpu):
    def load(**_):
        return lambda shard: [Outcome(s, 0, [s * 5000], [1], [], 1, 1) for s in shard]

    job = Job("search_sa", load, quick, {})
    run = partial(
        search_in_shards,
        job=job,
        forgotten=Forgotten(),
        out=tmp_path / "out.jsonl",
        device=cpu,
    )

    job.key()  # The first one parses the source code.

    def peak(count):
        tracemalloc.start()
        run([f"{number:04}" for number in range(count)], scratch=tmp_path / str(count))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1280) < 2 * peak(128)
