"""Training the language models and the paper's generator, and decoding what was trained."""

import random
from functools import partial

import pytest
import torch
from transformers import AutoModelForCausalLM

from tgls.config import MaxMarginParams, TrainParams
from tgls.method.lessons import Lesson
from tgls.models.causal import CausalModel
from tgls.models.causal_generator import CausalGenerator
from tgls.models.encoder import Encoder
from tgls.models.export import export_causal_generator
from tgls.models.language_losses import cross_entropy_loss, masked_lm_loss, score_targets
from tgls.models.training import Run
from tgls.paper.causal import LoadedGenerator
from tgls.paper.learning import encode_lesson, max_margin_loss
from tgls.writing.token_limits import TokenLimits

LESSONS = {
    "How do I pay?": ["How can I pay?", "How should I pay?", "How do you pay?"],
    "Where is my order?": ["Where is the order?", "Where is my parcel now?"],
    "Can I change my plan before the next invoice is sent to me?": ["May I change my plan?"],
}


def train(model, examples, loss, epochs, rate=0.01, precision="fp32"):
    params = TrainParams(epochs=epochs, batch_size=4, learning_rate=rate)
    return Run("test", None, precision, 0, model.device).fit(model, examples, loss, params)


def lessons_for(lm):
    return [encode_lesson(lm, Lesson(s, best, rest)) for s, (best, *rest) in LESSONS.items()]


@pytest.fixture(scope="module")
def trained(tiny_causal, cpu, tmp_path_factory):
    lm, folder = CausalModel(tiny_causal, cpu), tmp_path_factory.mktemp("trained")
    train(lm, lessons_for(lm), partial(cross_entropy_loss, lm, lm.commonest(None)), 400)
    lm.save(folder)
    return folder


def plain_log_probability(model, prompt, target):
    ids = torch.tensor([[*prompt, *target]])
    log_p = model(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None])
    return log_p[-len(target) :].sum()


def test_the_loss_over_trees_has_the_plain_value_and_gradient(tiny_causal, cpu):
    lm, plain = CausalModel(tiny_causal, cpu), AutoModelForCausalLM.from_pretrained(tiny_causal)
    rows = [(one.prompt, [*target, lm.end]) for one in lessons_for(lm) for target in one.targets]
    expected = -sum(plain_log_probability(plain, *row) for row in rows)
    expected /= sum(len(target) for _, target in rows)
    found = cross_entropy_loss(lm, lm.commonest(None), lessons_for(lm))
    (expected + found).backward()
    assert found.item() == pytest.approx(expected.item(), abs=1e-3)
    ours, theirs = (one.transformer.h[0].attn.c_attn.weight.grad for one in (lm.module, plain))
    assert torch.allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_mixed_precision_follows_fp32_within_two_percent(tiny_causal, request, device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("The stand-in has no autocast.")

    def losses(precision):
        lm = CausalModel(tiny_causal, request.getfixturevalue(device))
        loss = partial(cross_entropy_loss, lm, lm.commonest(None))
        return train(lm, lessons_for(lm), loss, 5, 0.002, precision)

    assert losses("bf16") == pytest.approx(losses("fp32"), rel=0.02)


@pytest.mark.parametrize("energy", ["summed_logits", "mean_log_probability"])
def test_a_max_margin_step_widens_the_margin(tiny_causal, cpu, energy):
    lm = CausalModel(tiny_causal, cpu)
    best, *others = LESSONS["How do I pay?"]
    common, lesson = lm.commonest(None), Lesson("How do I pay?", best, others)
    params = MaxMarginParams(margin=50, cross_entropy_weight=0)

    def margins():
        scores = score_targets(lm, [encode_lesson(lm, lesson)], common)
        f = scores.log_probability / scores.length
        f = scores.summed_logits if energy == "summed_logits" else f
        return (f[0] - f[1:]).detach()

    before = margins()
    loss = partial(max_margin_loss, lm, common, params, energy)
    assert len(train(lm, [lesson], loss, 1, 0.001)) == 1
    assert (margins() > before).all()


def test_masked_fine_tuning_lowers_its_loss(tiny_masked, cpu, questions):
    encoder = Encoder(tiny_masked, cpu)
    loss = partial(masked_lm_loss, encoder, random.Random(0))
    losses = train(encoder, encoder.encode(questions[:200]), loss, 2)
    assert sum(losses[-20:]) < 0.95 * sum(losses[:20])


def test_training_goes_on_in_smaller_pieces_when_memory_runs_out(cpu, tiny_causal):
    def weights(fits):
        lm = CausalModel(tiny_causal, cpu)

        def loss(batch):
            if len(batch) > fits:
                raise torch.OutOfMemoryError
            return -score_targets(lm, batch, lm.commonest(None)).log_probability.sum() / len(batch)

        return train(lm, lessons_for(lm), loss, 3)

    assert weights(fits=1) == pytest.approx(weights(fits=4), rel=1e-3)


@pytest.fixture(scope="module")
def served(trained, tmp_path_factory):
    export_causal_generator(trained, folder := tmp_path_factory.mktemp("served"), None)
    return CausalGenerator(folder, "cpu")


@pytest.fixture(params=["CTranslate2", "fp32", "int8"])
def generator(request, served, trained, cpu):
    """The one that is served, or the one of the paper's search in some precision."""
    is_served = request.param == "CTranslate2"
    return served if is_served else LoadedGenerator(trained, cpu, request.param)


def test_the_generator_gives_back_what_it_learned(generator):
    found = generator.drafts(list(LESSONS), "close", 4)
    for targets, drafts in zip(LESSONS.values(), found, strict=True):
        assert {draft.text for draft in drafts[: len(targets)]} == set(targets)


@pytest.mark.parametrize("generator", ["CTranslate2", "fp32"], indirect=True)
@pytest.mark.parametrize("beams", [1, 2])
def test_a_beam_in_a_batch_has_its_plain_log_probability(generator, beams, trained, cpu):
    lm, plain = CausalModel(trained, cpu), AutoModelForCausalLM.from_pretrained(trained)
    found = generator.drafts(list(LESSONS), "close", beams)
    for source, (draft, *others) in zip(LESSONS, found, strict=True):
        source, target = lm.encode([source, draft.text])
        score = plain_log_probability(plain, lm.prompt(source), [*target, lm.end]).item()
        assert draft.log_probability == pytest.approx(score, abs=0.01)
        assert (draft.tokens, len(others)) == (len(target) + 1, beams - 1)


@pytest.mark.parametrize("vocabulary", [None, 400])
def test_served_beams_do_not_depend_on_batch_mates(served, questions, vocabulary):
    def texts(sources):
        allowed = TokenLimits(served, vocabulary).allowed((None, None))
        found = served.drafts(sources, "close", 4, allowed)
        return [[draft.text for draft in drafts] for drafts in found]

    together = texts(questions[:12])
    assert any(together) and together == [texts([question])[0] for question in questions[:12]]


def test_a_limited_generator_brings_in_only_the_words_that_it_may(tiny_causal, cpu, tmp_path):
    lm = CausalModel(tiny_causal, cpu)
    lesson = encode_lesson(lm, Lesson("Where is my order?", "Where is my account?"))
    train(lm, [lesson], partial(cross_entropy_loss, lm, lm.commonest(None)), 100)
    lm.save(tmp_path / "trained")
    export_causal_generator(tmp_path / "trained", tmp_path / "served", None)
    generator = CausalGenerator(tmp_path / "served", "cpu")

    def has_it(vocabulary=None, synonyms=None, new_words=None):
        allowed = TokenLimits(generator, vocabulary).allowed((synonyms, new_words))
        (drafts,) = generator.drafts(["Where is my order?"], "close", 4, allowed)
        return any("account" in draft.text for draft in drafts)

    assert has_it() and not has_it(vocabulary=10)
    assert has_it(synonyms={"order": ["account"]}) and not has_it(synonyms={})
    assert has_it(new_words=lambda _: ["account"]) and not has_it(new_words=lambda _: [])
