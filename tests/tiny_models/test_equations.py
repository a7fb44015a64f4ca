"""Each equation of the paper against values worked out on paper."""

import math
import random
from collections import Counter
from functools import partial

import pytest
import torch
from tiny import save_model
from transformers import GPT2LMHeadModel

from tgls.config import MaxMarginParams, PaperObjectiveParams
from tgls.method.anneal import acceptance_floor, temperature
from tgls.method.lessons import Lesson
from tgls.method.losses import hinge
from tgls.method.objective import Objective
from tgls.method.scorers import Fluency
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.language_losses import Continuations, cross_entropy_loss, mask_tokens
from tgls.paper.learning import max_margin_loss
from tgls.paper.masked import Features
from tgls.paper.scorers import (
    Difference,
    keyword_similarity,
    masked_semantics,
    rake_keywords,
    sentence_similarity,
)
from tgls.profiles import load_profile
from tgls.text.pair import Pair


class Constant:
    def __init__(self, score, exponent):
        self.value = exponent * math.log(score)

    def log_scores(self, pairs):
        return [self.value] * len(pairs)


def test_eq_1_multiplies_the_experts():
    objective = Objective(eager=[Constant(0.5, 2)], lazy=[Constant(0.81, 0.5)])
    assert math.exp(objective.log_scores([Pair("a", "b")])[0]) == pytest.approx(0.25 * 0.9)


def test_eq_2_takes_the_worst_matched_keyword_each_way():
    cosines = torch.tensor([[[0.9, 0.1, 1.0], [0.2, 0.6, 1.0], [0.0, 0.1, 1.0]]])
    real = torch.tensor([[[True, True, False]] * 3])  # the third column is padding
    source_keys = torch.tensor([[True, True, False]])  # kept = min(0.9, 0.6)
    candidate_keys = torch.tensor([[True, False, False]])  # grounded = 0.9
    score = keyword_similarity(cosines, source_keys, candidate_keys, real)
    assert score.item() == pytest.approx(2 * 0.6 * 0.9 / 1.5)


def test_sentence_similarity_moves_the_cosine_to_0_1():
    others = torch.tensor([[1.0, 0], [0.6, 0.8], [0, 1]])
    assert sentence_similarity(others[:1], others).tolist() == pytest.approx([1, 0.8, 0.5])


class KnownVectors:
    def features(self, texts, **_):
        known = {
            "the cat": Features(torch.eye(2), [0, 4], torch.tensor([1.0, 0])),
            "a dog": Features(torch.tensor([[-1, 0], [0.6, 0.8]]), [0, 2], torch.tensor([0, 1.0])),
        }
        return [known[text] for text in texts]


def test_eq_3_raises_each_similarity_to_its_exponent():
    params = PaperObjectiveParams(keywords=2, sentence=3)
    (score,) = masked_semantics(KnownVectors(), params).log_scores([Pair("the cat", "a dog")])
    assert math.exp(score) == pytest.approx(0.8**2 * 0.5**3)


def test_rake_finds_keywords_with_no_nltk_data(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    keywords = rake_keywords()("How do I reset my Wi-Fi router?")
    assert keywords == {"reset", "wi", "fi", "router"}


def test_difference_is_one_minus_bleu():
    # Precisions 4/5, 3/4, 2/3 and 1/2 multiply to 1/5.
    scores = Difference(0.125).log_scores(
        [Pair("a b c d e", "a b c d f"), Pair("a b c d", "a b c d")]
    )
    assert scores == pytest.approx([0.125 * math.log(1.01 - 0.2**0.25), 0.125 * math.log(0.01)])


@pytest.fixture
def biased(tiny_causal, cpu, tmp_path):
    """A model whose logits are always ln 601 for token "a" and 0 for the other 599, plus a shift.

    So p("a") = 601/1200, and any other token has 1/1200.
    """
    model = GPT2LMHeadModel.from_pretrained(tiny_causal).requires_grad_(False)
    body, tokenizer = model.transformer, CausalModel(tiny_causal, cpu).tokenizer
    body.ln_f.weight.zero_()
    body.ln_f.bias.zero_()[0] = 1
    body.wte.weight[:, 0] = 0
    body.wte.weight[tokenizer.token_to_id("a"), 0] = math.log(601)
    save_model(model, tokenizer, tmp_path)
    return tmp_path


def test_fluency_is_the_mean_log_probability_with_the_line_break(biased, cpu):
    scorer = Fluency(FrozenCausalModel(biased, cpu, "fp32", None), 0.8)
    expected = 0.8 * (math.log(601 / 1200) + math.log(1 / 1200)) / 2
    assert scorer.log_scores([Pair("x", "a")]) == pytest.approx([expected], abs=1e-5)


def test_joint_fluency_is_over_the_sources_length_so_padding_only_costs(biased, cpu):
    model = FrozenCausalModel(biased, cpu, "fp32", None)
    pairs = [Pair("x", "a"), Pair("x", "aa")]
    likely, end = math.log(601 / 1200), math.log(1 / 1200)
    expected = [0.8 * (likely + end) / 2, 0.8 * (2 * likely + end) / 2]
    joint = Fluency(model, 0.8, is_joint=True)
    assert joint.log_scores(pairs) == pytest.approx(expected, abs=1e-5)
    plain, padded = Fluency(model, 0.8).log_scores(pairs)
    assert padded > plain


def test_eq_4_counts_target_tokens_only(biased, cpu):
    lm = CausalModel(biased, cpu)
    (a,), (b,) = lm.encode(["a", "b"])
    loss = cross_entropy_loss(
        lm, lm.commonest(None), [Continuations(lm.prompt([b, b, b]), [[a, a]])]
    )
    assert loss.item() == pytest.approx(-(2 * math.log(601 / 1200) + math.log(1 / 1200)) / 3)


def test_eq_5_charges_each_negative_within_the_margin():
    assert hinge(torch.tensor(2.0), torch.tensor([0.5, 1.5, 3.0]), 1.0).item() == 0 + 0.5 + 2


@pytest.mark.parametrize(
    ("energy", "gap"),
    [
        ("summed_logits", math.log(601)),
        ("log_probability", math.log(601)),
        ("mean_log_probability", math.log(601) / 2),
    ],
)
def test_eq_5_with_each_energy(biased, cpu, energy, gap):
    lm = CausalModel(biased, cpu)
    params = MaxMarginParams(margin=1, margin_weight=1, cross_entropy_weight=0)
    loss = max_margin_loss(lm, lm.commonest(None), params, energy, [Lesson("b", "b", ["a"])])
    assert loss.item() == pytest.approx(1 + gap, abs=1e-4)


@pytest.mark.parametrize("task", ["paraphrase", "formality"])
def test_the_profiles_margin_is_no_dearer_for_a_short_positive(biased, cpu, task):
    """The positive is the likelier, and the negative has ten more tokens with high logits."""
    lm, profile = CausalModel(biased, cpu), load_profile("paper", task)
    lessons = [Lesson("b", "a", ["a" * 11])]
    loss = partial(max_margin_loss, lm, lm.commonest(None), profile.train_mm, lessons=lessons)
    eq_4 = -(math.log(601 / 1200) + math.log(1 / 1200)) / 2
    assert loss(profile.paper.energy).item() == pytest.approx(eq_4, abs=1e-4)
    logit = math.log(601) * 599 / 600  # less the mean over the vocabulary
    assert loss("summed_logits").item() == pytest.approx(eq_4 + (1 + 10 * logit) / 5, abs=1e-3)


def test_a_last_resort_needs_no_margin_and_is_not_learned(biased, cpu):
    lm = CausalModel(biased, cpu)
    params = MaxMarginParams(margin=50, margin_weight=1, cross_entropy_weight=1)

    def loss(positive, negative):
        lesson = Lesson("b", positive, [negative], is_last_resort=True)
        return max_margin_loss(lm, lm.commonest(None), params, "log_probability", [lesson]).item()

    assert loss("a", "b") == 0
    assert loss("b", "a") == pytest.approx(math.log(601), abs=1e-4)


def test_temperature_falls_by_the_papers_constant():
    assert [temperature(0.01, t, 50) for t in (0, 1, 50)] == pytest.approx([0.01, 0.0098, 0])


@pytest.mark.parametrize(("gain", "chance"), [(0.3, 1), (-0.1, math.exp(-1)), (-0.2, math.exp(-2))])
def test_a_move_is_accepted_with_probability_exp_gain_over_t(gain, chance):
    draws = [(i + 0.5) / 10_000 for i in range(10_000)]
    accepted = sum(-2 + gain > acceptance_floor(-2, 0.1, uniform) for uniform in draws)
    assert accepted / len(draws) == pytest.approx(chance, abs=1e-3)


def test_appendix_a_masks_80_10_10_and_then_once_more():
    rng, tokens, mask = random.Random(0), [0, *[7] * 20, 2], -1
    counts = Counter()
    for _ in range(5000):
        changed, places = mask_tokens(tokens, mask, 100_000, rng)
        assert changed[places[-1]] == mask
        assert all(changed[at] == tokens[at] for at in {*range(22)} - {*places} | {0, 21})
        counts.update({mask: "masked", 7: "kept"}.get(changed[at], "random") for at in places)
    means = {kind: count / 5000 for kind, count in counts.items()}
    assert means == pytest.approx({"masked": 3 * 0.8 + 1, "random": 0.3, "kept": 0.3}, abs=0.05)
