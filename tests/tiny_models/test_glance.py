"""Fluency that is read from an edit on, against fluency that is read from the start."""

import random
from dataclasses import replace
from functools import partial

import pytest

from tgls.config import AnnealParams
from tgls.method.anneal import Annealer, Chain
from tgls.method.objective import Objective
from tgls.method.scorers import Fluency
from tgls.models.causal import FrozenCausalModel
from tgls.paper.edits import Delete
from tgls.paper.glance import Glance
from tgls.paper.resuming import Trace, resume
from tgls.paper.scorers import Difference
from tgls.text.pair import Pair

SOURCE = "How do I change the address on my account?"
EDITED = [
    "How can I change the address on my account?",
    "Now how do I change the address on my account?",
    "How do I change the address on account?",
    "How do I change the address on my account today?",
    "How do I change the address on my account",
    "How do I change the the address on my account?",
    "Where is it?",
    SOURCE,
]
OTHER = Pair("Can I return a gift?", "Can I return my gift?")
PAIRS = [*(Pair(SOURCE, text) for text in EDITED), OTHER]


@pytest.fixture(params=[False, True], ids=["mean", "joint"])
def fluency(request, tiny_causal, cpu):
    return Fluency(FrozenCausalModel(tiny_causal, cpu, "fp32", None), 0.8, request.param)


def following(fluency, tokens, text=SOURCE):
    glance = Glance([fluency], fluency, tokens)
    glance.follow([Pair(SOURCE, SOURCE), Pair(OTHER.source, OTHER.source)])
    glance.follow([Pair(SOURCE, text)])
    return glance


@pytest.mark.parametrize("current", EDITED)
@pytest.mark.parametrize("family", ["tiny_causal", "tiny_llama"])
def test_resuming_on_a_gpu_gives_the_plain_scores(request, gpu, family, current):
    model = FrozenCausalModel(request.getfixturevalue(family), gpu, "fp32", 300)
    fluency = Fluency(model, 0.8)
    (exact,) = following(fluency, 1, current).exact
    assert exact.log_scores(PAIRS) == pytest.approx(fluency.log_scores(PAIRS), abs=1e-5)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_coarse_precision_on_a_gpu_stays_near_fp32_on_the_cpu(
    fluency, tiny_causal, gpu, precision
):
    coarse = replace(fluency, model=FrozenCausalModel(tiny_causal, gpu, precision, None))
    (exact,) = following(coarse, 1).exact
    assert exact.log_scores(PAIRS) == pytest.approx(fluency.log_scores(PAIRS), abs=0.04)


def test_a_glance_that_reaches_the_end_is_exact(fluency):
    (rough,) = following(fluency, 99).rough
    assert rough.log_scores(PAIRS) == pytest.approx(fluency.log_scores(PAIRS), abs=1e-5)


def test_a_glance_takes_the_rest_to_be_as_likely_as_before(fluency):
    lm = fluency.model.lm
    texts = [[lm.start, *tokens, lm.end] for tokens in lm.encode([SOURCE, EDITED[0]])]
    ((before, after),) = resume(fluency.model, [(Trace(), texts)])
    read, unread = map(len, lm.encode(["How can I", " change the address on my account?\n"]))
    values = [*after.log_probabilities[:read], *before.log_probabilities[-unread:]]
    assert len(values) == len(after.log_probabilities)
    (rough,) = following(fluency, 1).rough
    assert rough.log_scores(PAIRS[:1]) == pytest.approx([0.8 * sum(values) / len(values)], abs=1e-5)
    assert rough.log_scores(PAIRS[:1]) != pytest.approx(fluency.log_scores(PAIRS[:1]), abs=1e-5)


def test_the_beginning_is_not_run_again(fluency, monkeypatch):
    lm, sizes = fluency.model.lm, []
    source = " ".join(["How do I pay"] * 12)
    glance = Glance([fluency], fluency, 1)
    glance.follow([Pair(source, source)])
    hidden = lm.hidden
    monkeypatch.setattr(
        lm, "hidden", lambda trees, cache: sizes.append(trees.ids.numel()) or hidden(trees, cache)
    )
    glance.follow([Pair(source, source)])
    for scorer in (*glance.exact, fluency):
        scorer.log_scores([Pair(source, f"{source} now")])
    resumed, plain = sizes
    assert resumed < 5 and plain > 48


def test_a_search_that_glances_reports_whole_scores(fluency):
    params = AnnealParams(steps=4, temperature=9, sharpness=8, shortlist=2, optimism=None)
    objective, chain = Objective([fluency]), Chain(SOURCE, random.Random(0))
    glance = partial(Glance, objective.eager, fluency, 1)
    Annealer(objective, [(Delete(), 1)], [], params, glance).run([chain])
    whole = objective.log_scores([Pair(SOURCE, text) for text in chain.visited])
    assert len(chain.visited) > 2 and chain.rough
    assert list(chain.visited.values()) == pytest.approx(whole, abs=1e-4)


def test_only_fluency_is_glanced_at(fluency):
    difference = Difference(1)
    glance = Glance([difference, fluency], fluency, 1)
    for other, stand_in in (glance.rough, glance.exact):
        assert other is difference and stand_in is not fluency
