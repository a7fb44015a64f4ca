"""The starter's critic as it is served, beside the network that was trained."""

import onnx
import pytest
import torch

from tgls.models.critic import NETWORK, Critic, encode_pair
from tgls.models.critic_export import CriticNetwork
from tgls.models.pretrained import locate
from tgls.models.starter.build import built
from tgls.models.starter.networks import load_adapted
from tgls.models.starter.settings import HUB_MODELS, adapter
from tgls.models.tokenizer import read_tokenizer

PAIRS = [
    ("How do I cancel my card?", "How can I cancel my card?"),
    ("How do I cancel my card?", "How do I renew my card?"),
    ("I was charged twice, so I want a refund.", "I want a refund because I was charged twice."),
    ("They never told me about the late fee.", "They never informed me of the late charge."),
    ("Where is the parcel that I ordered in May?", "Where the parcel is that I order in May?"),
]


@torch.no_grad()
def test_int8_keeps_the_critics_scores(cpu):
    """With one plain scale for a layer's inputs, they move by more than 1."""
    model = load_adapted("critic", locate(HUB_MODELS["critic"]), torch.float32, cpu)
    model.load(adapter("critic"))
    tokenizer, network = read_tokenizer(built("critic")), CriticNetwork(model.network)
    rows = (torch.tensor(encode_pair(tokenizer, *pair))[:, None] for pair in PAIRS)
    exact = [network(*row).item() for row in rows]
    assert Critic(built("critic")).logits(PAIRS) == pytest.approx(exact, abs=0.25)


def test_the_products_for_a_processor_without_vnni_give_the_same_scores(monkeypatch):
    usual = Critic(built("critic")).logits(PAIRS)
    monkeypatch.setattr("tgls.models.critic._has_vnni", lambda: False)
    assert Critic(built("critic")).logits(PAIRS) == pytest.approx(usual, abs=1e-4)


def test_each_of_the_twelve_layers_has_its_six_products_in_int8():
    nodes = onnx.load(built("critic") / NETWORK).graph.node
    assert sum(node.op_type == "MatMulInteger" for node in nodes) == 12 * 6
