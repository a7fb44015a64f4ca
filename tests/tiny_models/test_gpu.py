"""The CUDA path. The `gpu` fixture is a stand-in where there is no GPU."""

import sys

import pytest
import torch
from gpu_speed import rates
from stand_in import stand_in_gpus
from tiny import make_workspace, train

import tgls
from tgls.config import load_params
from tgls.models import device, engine
from tgls.models.networks import linear_layer, set_precision
from tgls.ops.registry.scoring import score_model
from tgls.paper.causal import LoadedGenerator
from tgls.runtime import gpus
from tgls.runtime.gpus import claim
from tgls.store.layout import GENERATORS, MODEL
from tgls.text.pair import Example

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="CUDA needs Linux.")


@pytest.mark.parametrize(
    "slip", [lambda x: x + torch.ones(2), lambda x: torch.ones(2)[x.long()], torch.Tensor.numpy]
)
def test_a_tensor_left_behind_is_caught(gpu, slip):
    with pytest.raises((RuntimeError, TypeError)):
        slip(torch.ones(2).to(gpu) * torch.tensor(1))


@pytest.mark.parametrize("profile", ["quick", "paper"])
@pytest.mark.parametrize("task", ["paraphrase", "formality"])
def test_each_stage_runs_there_and_says_so(
    gpu, tiny_models, tiny_encoder, tmp_path, task, profile, capsys
):
    changes = {
        "models.encoder": {"name": str(tiny_encoder), "revision": None},
        "mine.neighbours": 1,
        "search_sa.sentences": 16,
    }
    root = train(make_workspace(tmp_path, tiny_models, task, changes, profile))
    said = capsys.readouterr().err
    for stage in ("finetune_lm", "mine", "search_sa", "train_mm-r1", "package", "evaluate"):
        assert f"{stage} runs on cuda:" in said
    assert tgls.load(root / MODEL, device="cpu").rewrite(["Can I change my address?"])


def test_a_generator_decodes_there_as_on_the_cpu(gpu, cpu, papers_paraphraser):
    def scores(where):
        generator = LoadedGenerator(papers_paraphraser / GENERATORS / "ce", where, "fp32")
        found = generator.drafts(["Can I pay?", "Hi"], "close", 3)
        return [draft.log_probability for drafts in found for draft in drafts]

    assert scores(cpu) and scores(gpu) == pytest.approx(scores(cpu), abs=1e-3)


def test_the_benchmark_times_three_kinds_of_work(gpu, papers_paraphraser):
    found = rates(load_params(papers_paraphraser / "params.yaml"), gpu, 2)
    assert list(found) == ["search", "training", "decoding"]


def test_claims_are_spread_and_end_when_closed(tmp_path):
    names = [f"{tmp_path.parent.name}-{id(tmp_path)}-{n}" for n in range(3)]
    indices, marks = zip(*(claim(names) for _ in range(5)), strict=True)
    assert indices == (0, 1, 2, 0, 1)
    marks[1].close()
    assert claim(names)[0] == 1


def test_an_idle_one_is_taken_before_one_whose_first_claim_has_ended(tmp_path):
    names = [f"{tmp_path.parent.name}-{id(tmp_path)}-{n}" for n in range(2)]
    marks = [claim(names)[1] for _ in range(3)]
    for mark in marks[:2]:
        mark.close()
    assert claim(names)[0] == 1


def test_a_claim_that_is_made_meanwhile_counts(tmp_path, monkeypatch):
    names = [f"{tmp_path.parent.name}-{id(tmp_path)}-{n}" for n in range(2)]
    (tmp_path / "sockets").write_text("")
    monkeypatch.setattr(gpus, "SOCKETS", tmp_path / "sockets")
    with claim(names)[1]:
        assert claim(names)[0] == 1


@pytest.mark.parametrize(
    ("script", "visible", "expected"),
    [
        ("echo 'GPU 0: A'; echo 'GPU 1: B'; echo 'GPU 2: C'", None, 3),
        ("echo 'GPU 0: A'; echo 'GPU 1: B'; echo 'GPU 2: C'", "2", 1),
        ("echo 'GPU 0: A'", "0,1", 1),
        ("echo 'Driver/library version mismatch'; exit 18", None, 2),
        ("exit 18", "", 0),
    ],
)
def test_those_in_view_are_counted(monkeypatch, tmp_path, script, visible, expected):
    for name in ("nvidia0", "nvidia1", "nvidiactl"):
        (tmp_path / name).touch()
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(gpus, "DEVICE_FILES", tmp_path)
    chosen = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    monkeypatch.setattr(gpus.os, "environ", chosen | {"PATH": str(tmp_path)})
    assert gpus.count_gpus() == expected


def test_a_stage_takes_the_one_that_no_other_run_has():
    with stand_in_gpus(2):
        with claim([torch.cuda.get_device_properties(0).uuid])[1]:
            assert [device.own_device().index for _ in range(2)] == [1, 1]
        device.leave_device()
        assert device.own_device() == torch.device("cuda", 0)


def test_the_gate_gives_its_one_back(paraphraser):
    params, examples = load_params(paraphraser / "params.yaml"), [Example("Can I pay now?", ())]
    with stand_in_gpus(2):
        score_model(paraphraser / MODEL, examples, paraphraser, params)
        index, mark = claim([torch.cuda.get_device_properties(n).uuid for n in range(2)])
        mark.close()
    assert index == 0


def test_one_that_torch_does_not_find_stops_a_stage_but_no_rewriting(monkeypatch, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Tesla V100'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    device.leave_device()
    with pytest.raises(tgls.UserError, match="has a GPU, but torch does not find it"):
        device.own_device()
    assert device.find_device().type == "cpu"
    monkeypatch.setenv("TGLS_DEVICE", "cpu")
    assert device.own_device().type == "cpu"
    device.leave_device()


def test_rewriting_finds_pips_cublas_or_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(engine, "get_supported_compute_types", lambda *_: {"int8_float32"})
    monkeypatch.setattr(engine, "CUBLAS", "libblas-of-the-test.so")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(tgls.UserError, match=r"pip install '\.\[cuda\]'"):
        engine.engine_options("cuda", "int8")
    (folder := tmp_path / "nvidia/cublas/lib").mkdir(parents=True)
    (folder / engine.CUBLAS).symlink_to(torch._C.__file__)  # Any library that loads will do.
    assert engine.engine_options("cuda", "int8")["device"] == "cuda"


def test_one_that_torch_has_no_code_for_is_named(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging...")

    with stand_in_gpus():
        monkeypatch.setattr(torch, "ones", fail)
        with pytest.raises(tgls.UserError, match="cuda:0 cannot compute: CUDA error: no kernel"):
            device.own_device()


@pytest.mark.parametrize(("major", "kind"), [(7, torch.float32), (8, torch.bfloat16)])
def test_one_that_only_emulates_bf16_gets_fp32(major, kind):
    with stand_in_gpus(major=major):
        layer = linear_layer(torch.ones(2, 2, device="cuda"))
        set_precision(layer, "int8", torch.device("cuda"))
        assert layer.weight.dtype == kind
