"""Pretrained models that are unusual, out of reach, or made for another machine."""

import json
import os
import shutil
from unittest.mock import Mock

import pytest
import torch
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, LocalEntryNotFoundError
from safetensors.torch import load_file, save_file
from stand_in import stand_in_gpus
from tiny import save_model
from tokenizers import Tokenizer, decoders
from transformers import AutoModelForCausalLM, Qwen2Config, Qwen2ForSequenceClassification

from tgls.errors import Unavailable, UserError
from tgls.models import device, pretrained
from tgls.models.causal import CausalModel
from tgls.models.file_names import WEIGHTS
from tgls.models.judge import MeaningJudge
from tgls.models.networks import write_weights
from tgls.models.preflight import check_teacher
from tgls.models.tokenizer import read_tokenizer
from tgls.runtime import gpus
from tgls.settings import Pretrained


@pytest.fixture
def llama(tiny_llama, tmp_path):
    return shutil.copytree(tiny_llama, tmp_path / "llama")


def configure(folder, **settings):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))


@pytest.mark.parametrize("missing", [None, "lm_head.weight", "model.embed_tokens.weight"])
def test_a_config_that_says_tied_is_read_and_saved_as_transformers_reads_it(llama, cpu, missing):
    configure(llama, tie_word_embeddings=True)
    weights = {name: w.clone() for name, w in load_file(llama / WEIGHTS).items() if name != missing}
    save_file(weights, llama / WEIGHTS, metadata={"format": "pt"})
    CausalModel(llama, cpu).save(saved := llama.with_name("saved"))
    ids = torch.arange(5, 25)[None]
    theirs = AutoModelForCausalLM.from_pretrained(llama)(ids).logits
    torch.testing.assert_close(
        CausalModel(saved, cpu).module(ids).logits, theirs, atol=0.02, rtol=0
    )


@pytest.mark.parametrize("pad", [3, None])
def test_a_decoder_judges_a_pair_alike_alone_and_in_a_batch(llama, questions, tmp_path, cpu, pad):
    torch.manual_seed(0)
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "num_hidden_layers": 1}
    size = {"vocab_size": 600, "hidden_size": 16, "intermediate_size": 16}
    labels = {0: "neutral", 1: "entailment"}
    config = Qwen2Config(**heads, **size, pad_token_id=pad, id2label=labels, initializer_range=0.5)
    save_model(Qwen2ForSequenceClassification(config), read_tokenizer(llama), tmp_path / "judge")
    judge, pairs = MeaningJudge(tmp_path / "judge", cpu), [(text, text) for text in questions[:30]]
    alone = [judge.same_meaning([pair])[0] for pair in pairs]
    assert set(alone) == {True, False} and judge.same_meaning(pairs) == alone


def test_a_teacher_is_checked_without_its_weights(llama):
    (llama / WEIGHTS).write_bytes(b"")
    check_teacher(llama)
    (llama / "chat_template.jinja").unlink()
    with pytest.raises(UserError, match="no chat template"):
        check_teacher(llama)
    tokenizer = Tokenizer.from_file(str(llama / "tokenizer.json"))
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.save(str(llama / "tokenizer.json"))
    with pytest.raises(UserError, match="no byte-level tokenizer"):
        check_teacher(llama)


def test_weights_are_synced_and_never_written_through_a_link(llama, monkeypatch):
    os.link(llama / WEIGHTS, linked := llama.parent / "linked")
    before, synced = linked.read_bytes(), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    write_weights({"w": torch.ones(2)}, llama)
    assert (llama / WEIGHTS).stat().st_ino in synced
    assert linked.read_bytes() == before


@pytest.mark.parametrize(
    ("error", "status", "is_wrapped", "kind", "remedy"),
    [
        (GatedRepoError, 401, False, UserError, "HF_TOKEN"),
        (HfHubHTTPError, 403, True, UserError, "HF_TOKEN"),
        (HfHubHTTPError, 404, False, UserError, "its name and its revision"),
        (HfHubHTTPError, 503, True, Unavailable, "try again"),
    ],
)
def test_each_refusal_of_the_hub_gets_its_own_remedy(
    monkeypatch, error, status, is_wrapped, kind, remedy
):
    def download(*_, **__):
        refusal = error(f"{status} Error.", response=Mock(status_code=status, headers={}))
        if is_wrapped:
            raise LocalEntryNotFoundError("Check your connection.") from refusal
        raise refusal

    monkeypatch.setattr(pretrained, "snapshot_download", download)
    monkeypatch.setattr(pretrained.constants, "HF_HUB_OFFLINE", False)
    with pytest.raises(UserError, match=remedy) as caught:
        pretrained.locate(Pretrained(name="some/model", revision="main"))
    assert caught.type is kind and "params.yaml" not in str(caught.value)


def test_a_sharded_model_is_told_how_to_join_its_shards(llama, monkeypatch):
    (llama / WEIGHTS).unlink()
    monkeypatch.setattr(pretrained, "snapshot_download", lambda *_, **__: llama)
    with pytest.raises(UserError, match="max_shard_size"):
        pretrained.locate(Pretrained(name="some/model", revision="main"))


@pytest.mark.parametrize(
    ("instructions", "inference", "training"),
    [
        (["avx2"], "int8", "fp32"),
        (["avx2", "amx_bf16"], "int8", "bf16"),
        (["neon", "bf16"], "fp32", "fp32"),
    ],
)
def test_a_cpu_gets_no_precision_that_it_lacks(monkeypatch, instructions, inference, training):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(instructions, True))
    assert device.fastest_precision("cpu") == {"inference": inference, "training": training}


def test_a_gpu_that_another_program_has_filled_is_passed_over(monkeypatch):
    with stand_in_gpus(3):
        names = [torch.cuda.get_device_properties(index).uuid for index in range(3)]
        listing = f"GPU-{names[0]}, 12\nGPU-{names[1]}, [N/A]\nGPU-{names[2]}, 80000\n"
        monkeypatch.setattr(gpus.subprocess, "check_output", lambda *_, **__: listing)
        assert device.own_device().index == 2


def test_a_full_gpu_may_be_tried_again(monkeypatch):
    with stand_in_gpus():
        full = torch.AcceleratorError("CUDA error: out of memory")
        monkeypatch.setattr(torch, "ones", Mock(side_effect=full))
        with pytest.raises(Unavailable, match="have filled the memory of cuda:0"):
            device.own_device()
