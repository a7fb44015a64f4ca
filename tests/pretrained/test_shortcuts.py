"""Each shortcut against the plain computation by transformers, with its tolerance."""

from functools import cache

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from tgls.config import PaperObjectiveParams
from tgls.method.objective import Objective
from tgls.method.scorers import Fluency
from tgls.models.causal import FrozenCausalModel
from tgls.models.device import Batcher, is_int8
from tgls.models.networks import linear_layer
from tgls.models.pretrained import locate
from tgls.models.rows import prefix_trees, tree_size
from tgls.paper.causal import load_fluency_model
from tgls.paper.int8 import Int8Linear
from tgls.paper.masked import Gap, MaskedModel
from tgls.paper.scorers import Difference, masked_semantics
from tgls.text.pair import Pair

FAMILIES = [
    ["How do I pay?", "How do I pay my bill?", "How can I pay my bill?", "How do I pay"],
    ["Where is the parcel that I ordered last week from your shop in Leeds?"],
    ["Can I return a gift?", "Can I return a gift?", "May I send back a present?"],
]
TEXTS = [text for family in FAMILIES for text in family]


@cache
def plain(kind, folder):
    return kind.from_pretrained(folder).requires_grad_(False), AutoTokenizer.from_pretrained(folder)


@cache
def plain_fluency(folder, text):
    model, tokenizer = plain(AutoModelForCausalLM, folder)
    ids = tokenizer(f"<|endoftext|>{text}\n", return_tensors="pt").input_ids
    return -model(ids, labels=ids).loss.item()


def fluencies(model):
    return [mean for family in model.mean_log_probabilities(FAMILIES) for mean in family]


@pytest.mark.parametrize(("precision", "nats"), [("fp32", 0.005), ("bf16", 0.04), ("int8", 0.2)])
def test_fluency_over_shared_prefixes(quick, cpu, precision, nats):
    folder = locate(quick.models.causal)
    expected = [plain_fluency(folder, text) for text in TEXTS]
    found = fluencies(load_fluency_model(folder, cpu, precision, None))
    assert found == pytest.approx(expected, abs=nats)


def test_a_cut_output_layer_overstates_fluency_by_under_half_a_nat(quick, cpu):
    folder = locate(quick.models.causal)
    found = fluencies(FrozenCausalModel(folder, cpu, "fp32", 4096))
    excess = [ours - plain_fluency(folder, text) for ours, text in zip(found, TEXTS, strict=True)]
    assert 0 < min(excess) <= max(excess) < 0.5


@pytest.mark.parametrize(
    ("precision", "cosine"), [("fp32", 0.99999), ("bf16", 0.999), ("int8", 0.995)]
)
def test_vectors_and_fillers_from_an_encoder_that_stops_early(quick, cpu, precision, cosine):
    folder = locate(quick.models.masked)
    model, tokenizer = plain(AutoModelForMaskedLM, folder)
    ours = MaskedModel(folder, cpu, precision)
    for text, features in zip(TEXTS, ours.features(TEXTS, 4, 2, False), strict=True):
        layers = model(
            **tokenizer(text, return_tensors="pt"), output_hidden_states=True
        ).hidden_states
        assert torch.cosine_similarity(features.tokens, layers[4][0, 1:-1]).min() > cosine
        assert torch.cosine_similarity(features.sentence, layers[2][0, 0], dim=0) > cosine

    ids = tokenizer("How do I<mask> my password?", return_tensors="pt").input_ids
    best = model(ids).logits[ids == tokenizer.mask_token_id][0].topk(10).indices
    ((found,),) = ours.fill([[Gap("How do I ", " my password?")]], 10)
    shared = set(found) & {tokenizer.decode(token).strip() for token in best}
    assert len(shared) >= (10 if precision == "fp32" else 8)


def test_several_gaps_are_filled_as_several_masks_are(quick, cpu):
    folder = locate(quick.models.masked)
    model, tokenizer = plain(AutoModelForMaskedLM, folder)
    ids = tokenizer("How<mask> I change<mask> password<mask>?", return_tensors="pt").input_ids
    best = model(ids).logits[ids == tokenizer.mask_token_id].argmax(1)
    gaps = [
        Gap("How ", " I change my password?", "do"),
        Gap("How do I change ", " password?", "my"),
        Gap("How do I change my password", "?"),
    ]
    (found,) = MaskedModel(folder, cpu, "fp32").fill([gaps], 1)
    assert found == [[tokenizer.decode(token).strip()] for token in best]


def test_batched_scores_equal_scores_taken_one_at_a_time(tiny_causal, tiny_masked, cpu):
    causal = FrozenCausalModel(tiny_causal, cpu, "fp32", 300)
    masked = MaskedModel(tiny_masked, cpu, "fp32")
    semantics = masked_semantics(masked, PaperObjectiveParams(keyword_layer=3))
    objective = Objective([Difference(0.125), Fluency(causal, 0.8)], [semantics])
    pairs = [Pair(family[0], text) for family in FAMILIES for text in family]
    singly = [objective.log_scores([pair])[0] for pair in pairs]
    assert objective.log_scores(pairs) == pytest.approx(singly, abs=1e-5)
    assert len(set(singly)) == len(set(pairs))


@pytest.mark.skipif(not is_int8("int8", torch.device("cpu")), reason="int8 needs AVX2.")
def test_an_int8_row_does_not_depend_on_its_batch_mates():
    torch.manual_seed(0)
    rows = torch.randn(40, 64) * torch.logspace(-2, 2, 40)[:, None]
    layer = Int8Linear(linear_layer(torch.randn(32, 64), torch.randn(32)), torch.randn(50, 64))
    assert torch.equal(layer(rows)[:3], layer(rows[:3]))


def test_a_shared_prefix_is_held_once(cpu):
    family = [[1, 2, 4], [1, 2, 3], [1, 5]]
    trees = prefix_trees([family], cpu)
    assert trees.ids.tolist() == [[1, 2, 4, 3, 5]]
    assert trees.paths == [[0, 1, 2], [0, 1, 3], [0, 4]]
    assert trees.mask[0, 0, 3].tolist() == [True, True, False, True, False]
    assert tree_size(family) == 5


def test_a_batch_is_halved_when_memory_runs_out():
    def work(batch):
        if sum(batch) > 20:
            raise torch.OutOfMemoryError
        return [-item for item in batch]

    batcher, items = Batcher(1000), [9, 1, 8, 2, 7, 3, 6, 4, 5]
    assert batcher.map(work, items, lambda item: item) == [-item for item in items]
    assert batcher.tokens <= 22
