import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
from stand_in import stand_in_gpus
from tiny import make_workspace, save_critic, save_model, train
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    BertConfig,
    BertModel,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
    RobertaConfig,
    RobertaForMaskedLM,
)

from tgls.ops.running.telemetry import telemetry_off
from tgls.profiles import load_profile
from tgls.runtime.allocator import collect_seldom, keep_freed_memory

EXAMPLES = Path(__file__).parent.parent / "examples"
VOCABULARY = 600
CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def pytest_configure():
    # Or Prefect tries at exit, for a minute, to send its log to a server that has gone.
    os.environ["PREFECT_LOGGING_TO_API_ENABLED"] = "false"
    telemetry_off()
    keep_freed_memory()
    collect_seldom()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")  # It takes longest.


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"{names[0]} is not on the PATH. scripts/test installs it.")


@pytest.fixture(scope="session")
def rclone():
    return program("rclone")


@pytest.fixture(scope="session")
def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def cpu():
    return torch.device("cpu")


@pytest.fixture
def gpu():
    """A real one if there is one. The name of each test that takes it has "gpu" in it."""
    with nullcontext() if torch.cuda.is_available() else stand_in_gpus():
        yield torch.device("cuda", 0)


@pytest.fixture(scope="session")
def questions():
    return (EXAMPLES / "support.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def quick():
    return load_profile("quick")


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
def tiny_llama(tmp_path_factory, questions):
    """A folder with a two-layer Llama of random weights, grouped keys and a chat template."""
    folder = tmp_path_factory.mktemp("llama")
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        intermediate_size=64,
        bos_token_id=0,
        eos_token_id=1,
        initializer_range=0.15,
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer = tiny_tokenizer(questions, ["<|im_start|>", "<|im_end|>"])
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>", chat_template=CHAT
    ).save_pretrained(folder)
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


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, tiny_masked):
    """A folder with a BERT of random weights. Sentences that share tokens get like vectors."""
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.15,
    )
    save_model(BertModel(config), Tokenizer.from_file(str(tiny_masked / "tokenizer.json")), folder)
    return folder


@pytest.fixture(scope="session")
def tiny_critic(tmp_path_factory, tiny_masked):
    return save_critic(tiny_masked / "tokenizer.json", tmp_path_factory.mktemp("critic"))


@pytest.fixture
def tiny_starter_critic(tiny_critic, monkeypatch):
    """Stands in for the starter's critic, which would take half a minute to build."""
    monkeypatch.setattr("tgls.models.starter.build.built", {"critic": tiny_critic}.__getitem__)


@pytest.fixture(scope="session")
def tiny_models(tiny_causal, tiny_masked, tiny_critic):
    return {"causal": tiny_causal, "masked": tiny_masked, "critic": tiny_critic}


@pytest.fixture(scope="session")
def paraphraser(tmp_path_factory, tiny_models):
    """A workspace that is trained from the tiny models. Tests that write take a copy."""
    return train(make_workspace(tmp_path_factory.mktemp("paraphraser"), tiny_models))


@pytest.fixture(scope="session")
def formaliser(tmp_path_factory, tiny_models):
    return train(make_workspace(tmp_path_factory.mktemp("formaliser"), tiny_models, "formality"))


@pytest.fixture(scope="session")
def papers_paraphraser(tmp_path_factory, tiny_models):
    """The same by the paper's method, whose generator is a GPT-2."""
    return train(make_workspace(tmp_path_factory.mktemp("paper"), tiny_models, profile="paper"))
