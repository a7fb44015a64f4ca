"""Which beams are offered, and in what order."""

from math import log
from types import SimpleNamespace

import pytest
import torch
from transformers import GPT2LMHeadModel

from tgls.models.causal import FrozenCausalModel
from tgls.models.generator import Draft
from tgls.search.doubt import Doubt, is_doubtful
from tgls.search.ranking import agreement, heeds_fluency, score_drafts
from tgls.search.recipe import Recipe
from tgls.search.scorers import Opening
from tgls.store.manifest import Manifest
from tgls.tasks.writer import CloseWriter, Models
from tgls.text.bleu import bleu
from tgls.text.pair import Pair

SYNONYMS = {"film": ["movy"]}
NO_LIMITS = {"max_fluency_loss": None, "max_doubtful_loss": None}


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("How do I pay?", "What is the best way to pay?"),
        ("What is the fee?", "What's the fee?"),
        ("Why didn't the bank call?", "Why did the bank not call?"),
        ("Is the plan free?", "Is the plan really free?"),
        ("What is the best cheap hotel in Goa?", "What are some good cheap hotels in Goa?"),
        ("Should I take the red pill or water?", "Should I take water or the red pill?"),
        ("Who made this film?", "Who made this movie?"),
    ],
)
def test_a_change_of_frame_is_sound_by_its_kind(source, candidate):
    assert not is_doubtful(source, candidate, SYNONYMS)


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("Does it run on gas?", "Does it run in gas?"),
        ("What is a bond?", "What are bonds?"),
        ("What is inflation?", "What is an inflation?"),
        ("How can I get her back?", "How can I get back?"),
        ("What is the best food for a cat?", "What are the best food for a cats?"),
        ("Why is a red and fast car dear?", "Why is red a and fast car dear?"),
    ],
)
def test_any_other_change_is_doubtful_and_is_charged(source, candidate):
    assert Doubt(0.25, SYNONYMS).log_scores([Pair(source, candidate)]) == [-0.25]


def test_a_doubtful_beam_may_lose_far_less_fluency_than_a_sound_one(quick):
    source, texts = "How do I pay on time?", ["How can I pay on time?", "How do I pay in time?"]
    drafts = [Draft(text, -1.0) for text in texts]

    def offered(gain):
        return list(score_drafts(source, drafts, drafts, [0, gain, gain], {}, quick.ranking))

    assert [offered(gain) for gain in (0.1, -0.2, -1.5)] == [texts, texts[:1], []]


@pytest.mark.parametrize(
    "change", [{}, {"fluency": 0.5}, {"max_fluency_loss": 0.0}, {"max_doubtful_loss": 0.0}]
)
def test_fluency_is_measured_just_where_it_can_change_a_score(quick, change):
    params = quick.ranking.model_copy(update={"fluency": 0.0} | NO_LIMITS | change)
    drafts = [Draft("How can I pay on time?", -1.0), Draft("How do I pay in time?", -1.0)]
    level, worse = (
        score_drafts("How do I pay on time?", drafts, drafts, [0, gain, gain], {}, params)
        for gain in (0, -1)
    )
    assert heeds_fluency(params) == (level != worse) == bool(change)


def test_agreement_is_the_bleu_expected_against_the_other_beams():
    beams = [Draft("a b c d e", -1.0), Draft("a b c d f", -2.0), Draft("v w x y z", -2.0)]
    assert agreement(beams[0], beams, 0.5) == pytest.approx(bleu("a b c d e", "a b c d f") / 2)


@pytest.mark.parametrize(("sharpness", "share"), [(0, 1 / 2), (0.5, 2 / 3), (1, 4 / 5)])
def test_sharpness_says_how_much_more_a_likelier_beam_counts(quick, sharpness, share):
    beams = [Draft("a b c d e", -1.0), Draft("a b c d f", log(0.4)), Draft("v w x", log(0.1))]
    alone = {"agreement": 1.0, "difference": 0.0, "doubt": 0.0, "sharpness": sharpness}
    params = quick.ranking.model_copy(update=alone)
    (score,) = score_drafts("a b c", beams, beams[:1], [0, 0], {}, params).values()
    assert score == pytest.approx(share * bleu("a b c d e", "a b c d f"))


def test_an_opening_costs_only_as_far_as_it_is_unusual(tiny_causal, cpu):
    model = FrozenCausalModel(tiny_causal, cpu, "fp32", None)
    lm, theirs = model.lm, GPT2LMHeadModel.from_pretrained(tiny_causal)
    first = theirs(torch.tensor([[lm.start]])).logits[0, 0].log_softmax(0).detach()
    texts = [f"{lm.decode([int(token)])}?" for token in first.topk(40).indices]
    chances = first[[tokens[0] for tokens in lm.encode(texts)]].exp().tolist()
    assert min(chances) < 0.01 < max(chances)
    expected = [2 * log(min(1, 100 * chance)) for chance in chances]
    scores = Opening(model, 2).log_scores([Pair("Why?", text) for text in texts])
    assert scores == pytest.approx(expected, abs=0.02)


def test_the_writer_charges_an_opening_against_the_source_s(tiny_causal, cpu, quick):
    source, text = "How do I reset my password?", "Can I reset my password?"
    generator = SimpleNamespace(drafts=lambda sources, width: [[Draft(text, -1.0)]])
    models = Models(generator, FrozenCausalModel(tiny_causal, cpu, "fp32", None), None)
    guards = quick.guards.model_copy(update={"rules": ()})

    def score(opening):
        ranking = quick.ranking.model_copy(update={"opening": opening} | NO_LIMITS)
        manifest = Manifest(
            precision="fp32", decoding=quick.decoding, ranking=ranking, guards=guards
        )
        return CloseWriter(models, Recipe(guards), manifest).write([source], 1, ())[0][0].score

    own, base = Opening(models.lm, 2).log_scores([Pair(source, text), Pair(source, source)])
    assert own != base
    assert score(2) - score(0) == pytest.approx(own - base)
