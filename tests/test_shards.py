import tracemalloc

import pytest

from tgls.search.assembly import build_searcher
from tgls.search.searcher import Outcome
from tgls.shards import search_in_shards, search_key
from tgls.stored import read_outcomes


class Counting:
    def __init__(self, search, shards_allowed=None):
        self.search, self.shards_allowed, self.shards = search, shards_allowed, 0

    def __call__(self, shard):
        if self.shards == self.shards_allowed:
            raise KeyboardInterrupt
        self.shards += 1
        return self.search(shard)


@pytest.fixture(scope="module")
def search(tiny_causal, tiny_masked, quick, cpu):
    guards = quick.guards.model_copy(update={"rules": ("spans",), "min_entailment": 0})
    searcher = build_searcher(
        causal=tiny_causal,
        masked=tiny_masked,
        rules={("opening", "how do I"): [("how can I", 3)]},
        synonyms={},
        params=quick.model_copy(update={"guards": guards}),
        schedule=quick.search_sa.model_copy(update={"steps": 10}),
        round_name="sa",
        device=cpu,
    )
    return lambda shard: searcher.from_sources(shard, {}, 2)


def run(sources, search, folder, key="key", size=4):
    out = folder / "out.jsonl"
    search_in_shards(sources, search, size=size, scratch=folder / "scratch", key=key, out=out)
    return list(read_outcomes(out))


def interrupt(sources, search, folder):
    with pytest.raises(KeyboardInterrupt):
        run(sources, Counting(search, shards_allowed=2), folder)


def test_a_resumed_search_redoes_nothing_and_matches_an_unbroken_one(questions, search, tmp_path):
    expected = run(questions[:12], search, tmp_path / "whole")
    interrupt(questions[:12], search, tmp_path)
    resumed = Counting(search)
    assert run(questions[:12], resumed, tmp_path) == expected
    assert resumed.shards == 1
    assert any(outcome["positives"] for outcome in expected)


def test_the_shard_size_does_not_change_the_draws(questions, search, tmp_path):
    small, large = (run(questions[:12], search, tmp_path, size=size) for size in (3, 12))
    assert [o["positives"] for o in small] == [o["positives"] for o in large]


def test_a_truncated_shard_is_searched_again(questions, search, tmp_path):
    interrupt(questions[:12], search, tmp_path)
    shard = next((tmp_path / "scratch").iterdir())
    shard.write_bytes(shard.read_bytes()[:-20])
    resumed = Counting(search)
    assert len(run(questions[:12], resumed, tmp_path)) == 12
    assert resumed.shards == 2


def test_shards_of_other_settings_are_not_reused(questions, search, tmp_path):
    interrupt(questions[:12], search, tmp_path)
    resumed = Counting(search)
    run(questions[:12], resumed, tmp_path, key="other")
    assert resumed.shards == 3


def test_the_key_follows_settings_and_file_contents(quick, tmp_path):
    def key(params):
        return search_key("tgls.stages.search_sa", params, ["search_sa"], [tmp_path])

    (tmp_path / "weights").write_text("1")
    first = key(quick)
    assert key(quick.model_copy(update={"rounds": {}})) == first
    assert key(quick.model_copy(update={"seed": 1})) != first
    (tmp_path / "weights").write_text("2")
    assert key(quick) != first


def test_outcomes_are_not_held_in_memory(tmp_path):
    def peak(count):
        sources = [str(number) for number in range(count)]
        tracemalloc.start()
        search_in_shards(
            sources,
            lambda shard: [Outcome(s, 0, [s * 5000], [1], [], 1, 1) for s in shard],
            size=50,
            scratch=tmp_path / "scratch",
            key="key",
            out=tmp_path / "out.jsonl",
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1000) < 2 * peak(100)
