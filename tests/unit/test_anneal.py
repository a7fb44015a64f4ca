"""The annealer on toy problems whose answers are known."""

import math
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from tgls.config import AnnealParams
from tgls.method.anneal import Annealer, Chain
from tgls.method.objective import Objective
from tgls.method.searcher import Searcher
from tgls.models.draft import Draft
from tgls.paper.search import _from_beams

# From 0, every way to the optimum at 6 leads downhill first.
LANDSCAPE = [-3.0, -2.0, -2.4, -2.6, -1.5, -1.0, -0.5, -1.2, -4.0]


class Table:
    def __init__(self, scores):
        self.scores, self.seen = scores, []

    def log_scores(self, pairs):
        self.seen += [pair.candidate for pair in pairs]
        return [self.scores[int(pair.candidate)] for pair in pairs]


class Step:
    def propose(self, states):
        moves = [int(state.text) + state.rng.choice([-1, 1]) for state in states]
        return [[str(to)] if 0 <= to < len(LANDSCAPE) else [] for to in moves]


class Anywhere:
    def propose(self, states):
        return [map(str, range(len(LANDSCAPE))) for _ in states]


class Refuse:
    name = "refuse"

    def __init__(self, text):
        self.text = text

    def allows(self, pairs):
        return [pair.candidate != self.text for pair in pairs]


def annealer(edit, objective=None, guards=(), glance=None, **changes):
    params = {"steps": 400, "temperature": 1.0, "sharpness": 8, "shortlist": 9, "optimism": None}
    objective = objective or Objective([Table(LANDSCAPE)])
    settings = AnnealParams(**params | changes)
    return Annealer(objective, [(edit, 1.0)], guards, settings, glance and (lambda: glance))


def run(search, seeds=range(20), source="0"):
    chains = [Chain(source, random.Random(seed)) for seed in seeds]
    search.run(chains)
    return chains


def test_annealing_crosses_a_valley_that_stops_a_greedy_search():
    assert {chain.ranking()[0] for chain in run(annealer(Step()))} == {"6"}
    assert {chain.ranking()[0] for chain in run(annealer(Step(), temperature=0))} == {"1"}


def test_the_result_is_the_best_sentence_visited_and_not_the_last():
    chains = run(annealer(Step(), temperature=1000))
    assert {chain.ranking()[0] for chain in chains} == {"6"}
    assert len({chain.current for chain in chains}) > 1


def test_a_chain_does_not_depend_on_its_batch_mates():
    together = run(annealer(Step(), steps=15))
    alone = [run(annealer(Step(), steps=15), [seed])[0] for seed in range(20)]
    assert [(c.current, c.visited) for c in together] == [(c.current, c.visited) for c in alone]


def test_no_chain_enters_what_a_guard_refuses():
    chains = run(annealer(Anywhere(), guards=[Refuse("6")], steps=20))
    assert {chain.ranking()[0] for chain in chains} == {"5"}


def test_a_wrong_guess_is_put_right_before_a_move():
    rough, exact, lazy = Table([0.0] * 9), Table(LANDSCAPE), Table([0, 0, 0, 0, 0, -9, -9, 0, 0])
    glance = SimpleNamespace(rough=[rough], exact=[exact], follow=lambda currents: None)
    objective = Objective([Table(LANDSCAPE)], [lazy])
    search = annealer(Anywhere(), objective, glance=glance, steps=9, temperature=0)
    for chain in run(search, source="1"):
        assert (chain.current, chain.visited["7"]) == ("7", -1.2)
        assert set(chain.visited) <= {"1", "4", "7"}
    assert not {"5", "6"} & set(exact.seen)


def test_a_blank_proposal_is_passed_over():
    edit = SimpleNamespace(propose=lambda states: [["", " ", "6"] for _ in states])
    assert run(annealer(edit, steps=1, shortlist=1), [0])[0].current == "6"


def test_nothing_is_scored_twice():
    scorer = Table(LANDSCAPE)
    run(annealer(Step(), Objective([scorer])), [0])
    assert set(Counter(scorer.seen).values()) == {1}


def test_a_candidate_is_drawn_in_proportion_to_its_score_to_the_sharpness():
    chains = run(annealer(Anywhere(), steps=1, sharpness=2), range(4000), source="8")
    expected = math.exp(2 * LANDSCAPE[6]) / sum(math.exp(2 * s) for s in LANDSCAPE[:8])
    assert sum(c.current == "6" for c in chains) / 4000 == pytest.approx(expected, abs=0.025)


def test_lazy_scoring_makes_the_same_moves_with_less_work():
    penalties = [-0.25, 0, -0.5, 0, -0.125, 0, -0.75, -0.25, 0]
    eager, lazy = Table(penalties), Table(penalties)
    plain = run(annealer(Anywhere(), Objective([Table(LANDSCAPE), eager]), steps=10))
    bounded = run(annealer(Anywhere(), Objective([Table(LANDSCAPE)], [lazy]), steps=10))
    assert [c.visited for c in bounded] == [c.visited for c in plain]
    assert len(lazy.seen) < 0.75 * len(eager.seen)


def test_optimism_skips_more_and_loses_nothing_while_its_bound_holds():
    exact, hopeful = Table([-2.0] * 9), Table([-2.0] * 9)
    plain = run(annealer(Anywhere(), Objective([Table(LANDSCAPE)], [exact]), steps=5))
    fast = run(annealer(Anywhere(), Objective([Table(LANDSCAPE)], [hopeful]), steps=5, optimism=0))
    assert [c.visited for c in fast] == [c.visited for c in plain]
    assert len(hopeful.seen) < len(exact.seen)


@pytest.mark.parametrize(("guess_at_6", "best"), [(-0.5, "6"), (-9.0, "5")])
def test_only_what_looks_hopeful_at_a_glance_is_scored(guess_at_6, best):
    rough, exact = Table([*LANDSCAPE[:6], guess_at_6, *LANDSCAPE[7:]]), Table(LANDSCAPE)
    glance = SimpleNamespace(rough=[rough], exact=[exact], follow=lambda currents: None)
    (chain,) = run(annealer(Anywhere(), glance=glance, steps=20, temperature=0), [0], source="1")
    assert chain.current == best
    assert {best} <= set(exact.seen) <= {"4", "5", "7", best}
    assert sorted(rough.seen) == list("02345678")


def test_search_keeps_the_best_that_pass_the_checks_and_beat_the_source():
    searcher = Searcher(annealer(Step(), steps=0), [Refuse("6")], str.__eq__, 3, "test")
    (outcome,) = searcher.search(["1"], [["0", "4", "5", "6"]])
    assert (outcome.positives, outcome.scores) == (["5", "4"], [-1.0, -1.5])


def test_the_papers_stage_2_makes_every_other_beam_a_negative():
    searcher = Searcher(annealer(Step(), steps=0), [Refuse("6")], str.__eq__, 1, "test")
    generator = SimpleNamespace(drafts=lambda *_: [[Draft(text, 0) for text in "1650"]])
    (outcome,) = _from_beams(searcher, generator, 4, ["1"])
    assert (outcome.positives, outcome.negatives) == (["5"], ["1", "6", "0"])
