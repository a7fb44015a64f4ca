"""Training the language models and the paper's generator, and decoding what was trained."""

import random
from functools import partial

import pytest
import torch
from transformers import AutoModelForCausalLM

from tgls.config import MaxMarginParams, TrainParams
from tgls.method.lessons import Lesson
from tgls.models.beam import BeamSearch, Request
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.encoder import Encoder
from tgls.models.generator import Generator
from tgls.models.language_losses import cross_entropy_loss, masked_lm_loss, score_targets
from tgls.models.training import Run
from tgls.paper.learning import encode_lesson, max_margin_loss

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
    train(lm.model, lessons_for(lm), partial(cross_entropy_loss, lm, lm.commonest(None)), 400)
    lm.save(folder)
    return folder


def plain_log_probability(model, prompt, target):
    ids = torch.tensor([[*prompt, *target]])
    log_p = model(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None])
    return log_p[-len(target) :].sum()


def test_the_packed_loss_has_the_plain_value_and_gradient(tiny_causal, cpu):
    lm, plain = CausalModel(tiny_causal, cpu), AutoModelForCausalLM.from_pretrained(tiny_causal)
    rows = [(one.prompt, [*target, lm.end]) for one in lessons_for(lm) for target in one.targets]
    expected = -sum(plain_log_probability(plain, *row) for row in rows)
    expected /= sum(len(target) for _, target in rows)
    found = cross_entropy_loss(lm, lm.commonest(None), lessons_for(lm))
    (expected + found).backward()
    assert found.item() == pytest.approx(expected.item(), abs=1e-3)
    ours, theirs = (b.attn.c_attn.weight.grad for b in (lm.model.blocks[0], plain.transformer.h[0]))
    assert torch.allclose(ours.T, theirs, atol=1e-3)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_mixed_precision_follows_fp32_within_two_percent(tiny_causal, request, device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("The stand-in has no autocast.")

    def losses(precision):
        lm = CausalModel(tiny_causal, request.getfixturevalue(device))
        loss = partial(cross_entropy_loss, lm, lm.commonest(None))
        return train(lm.model, lessons_for(lm), loss, 5, 0.002, precision)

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
    assert len(train(lm.model, [lesson], loss, 1, 0.001)) == 1
    assert (margins() > before).all()


def test_masked_fine_tuning_lowers_its_loss(tiny_masked, cpu, questions):
    encoder = Encoder(tiny_masked, cpu)
    loss = partial(masked_lm_loss, encoder, random.Random(0))
    losses = train(encoder.model, encoder.encode(questions[:200]), loss, 2)
    assert sum(losses[-20:]) < 0.95 * sum(losses[:20])


def test_training_goes_on_in_smaller_pieces_when_memory_runs_out(cpu, tiny_causal):
    def weights(fits):
        lm = CausalModel(tiny_causal, cpu)

        def loss(batch):
            if len(batch) > fits:
                raise torch.OutOfMemoryError
            return -score_targets(lm, batch, lm.commonest(None)).log_probability.sum() / len(batch)

        return train(lm.model, lessons_for(lm), loss, 3)

    assert weights(fits=1) == pytest.approx(weights(fits=4), rel=1e-3)


def test_the_generator_gives_back_what_it_learned(trained, cpu):
    generator = Generator(trained, cpu, "fp32", 4, None)
    for targets, drafts in zip(LESSONS.values(), generator.drafts(list(LESSONS)), strict=True):
        assert {draft.text for draft in drafts[: len(targets)]} == set(targets)


def test_beams_are_those_of_transformers(trained, cpu):
    model = FrozenCausalModel(trained, cpu, "fp32", None)
    plain, lm = AutoModelForCausalLM.from_pretrained(trained), model.lm
    requests = [Request(lm.prompt(tokens), tokens[:1]) for tokens in lm.encode(list(LESSONS))]
    for request, beams in zip(requests, BeamSearch(model, 3)(requests), strict=True):
        expected = plain.generate(
            torch.tensor([request.prompt]),
            attention_mask=torch.ones(1, len(request.prompt)),
            num_beams=3,
            num_return_sequences=3,
            length_penalty=0.0,
            early_stopping="never",
            max_new_tokens=16,
            eos_token_id=lm.end,
            pad_token_id=lm.end,
        )[:, len(request.prompt) :].tolist()
        assert [beam.tokens for beam in beams] == [row[: row.index(lm.end)] for row in expected]
        for beam in beams:
            score = plain_log_probability(plain, request.prompt, [*beam.tokens, lm.end]).item()
            assert beam.log_probability == pytest.approx(score, abs=0.01)


def test_beams_do_not_depend_on_batch_mates(trained, cpu, questions):
    generator = Generator(trained, cpu, "int8", 4, 400)
    together = generator.drafts(questions[:12])
    assert together == [generator.drafts([question])[0] for question in questions[:12]]


def test_a_grounded_generator_brings_in_no_content_word_but_a_synonym(tiny_causal, cpu, tmp_path):
    lm = CausalModel(tiny_causal, cpu)
    lesson = encode_lesson(lm, Lesson("Where is my order?", "Where is my account?"))
    train(lm.model, [lesson], partial(cross_entropy_loss, lm, lm.commonest(None)), 100)
    lm.save(tmp_path)

    def texts(synonyms):
        generator = Generator(tmp_path, cpu, "fp32", 4, None, synonyms)
        return " ".join(draft.text for draft in generator.drafts(["Where is my order?"])[0])

    assert "account" in texts(None)
    assert "account" not in texts({})
    assert "account" in texts({"order": ["account"]})
