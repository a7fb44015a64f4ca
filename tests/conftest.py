from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import GPT2Config, GPT2LMHeadModel, RobertaConfig, RobertaForMaskedLM

from tgls.allocator import keep_freed_memory
from tgls.config import load_params, profile_path
from tgls.models.pretrained import save_model
from tgls.ops.telemetry import telemetry_off

EXAMPLES = Path(__file__).parent.parent / "examples"
VOCABULARY = 600


def pytest_configure():
    telemetry_off()
    keep_freed_memory()


@pytest.fixture(scope="session")
def cpu():
    return torch.device("cpu")


@pytest.fixture(scope="session")
def questions():
    return (EXAMPLES / "support.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def quick():
    return load_params(profile_path("quick"))


def tiny_tokenizer(texts, special):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=special, initial_alphabet=alphabet
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


@pytest.fixture(scope="session")
def tiny_causal(tmp_path_factory, questions):
    """A folder with a two-layer GPT-2 of random weights."""
    folder = tmp_path_factory.mktemp("causal")
    torch.manual_seed(0)
    size = {"vocab_size": VOCABULARY, "n_embd": 32, "n_layer": 2, "n_head": 2}
    config = GPT2Config(**size, bos_token_id=0, eos_token_id=0, initializer_range=0.15)
    save_model(GPT2LMHeadModel(config), tiny_tokenizer(questions, ["<|endoftext|>"]), folder)
    return folder


@pytest.fixture(scope="session")
def tiny_masked(tmp_path_factory, questions):
    """A folder with a three-layer RoBERTa of random weights."""
    folder = tmp_path_factory.mktemp("masked")
    tokenizer = tiny_tokenizer(questions, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), add_prefix_space=False
    )
    torch.manual_seed(0)
    config = RobertaConfig(
        vocab_size=VOCABULARY,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.15,
    )
    save_model(RobertaForMaskedLM(config), tokenizer, folder)
    return folder
