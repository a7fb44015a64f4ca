"""Turns trained networks into the files that CTranslate2 and ONNX Runtime serve."""

import logging
import shutil
import warnings
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx
import torch
from ctranslate2 import Generator
from ctranslate2.converters import Converter
from ctranslate2.converters.transformers import GPT2Loader, LlamaLoader, T5Loader
from onnxruntime.quantization import quantize_dynamic
from transformers import PreTrainedTokenizerFast

from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.causal_generator import FRAMES_FILE
from tgls.models.critic import INPUTS, NETWORK
from tgls.models.ranking import write_ranking
from tgls.models.tokenizer import TOKENIZER
from tgls.runtime.files import write_json
from tgls.text.ordinary import public_words

SAMPLE = "Why was order 4471 charged twice, and when will I get $35.20 back?"
LARGEST_ERROR = 0.1  # nats, in any token of the sample


class _Loaded(Converter):
    """CTranslate2's own converter would read the network from disk again."""

    def __init__(self, loader: Any, network: Any, tokenizer: Any) -> None:
        self._loader, self._parts = loader, (network, tokenizer)

    @torch.no_grad()
    def _load(self) -> Any:
        return self._loader(*self._parts)


class CriticNetwork(torch.nn.Module):
    """An entailment network as the critic: the logit of entailment against its other classes."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        """`tokens` and `marks` are [batch, length], padded with 0. Returns [batch]."""
        output = self.network(input_ids=tokens, attention_mask=tokens != 0, token_type_ids=marks)
        logits, entailment = output.logits.float(), self.network.config.label2id["entailment"]
        others = [index for index in range(self.network.config.num_labels) if index != entailment]
        return logits[:, entailment] - logits[:, others].logsumexp(dim=1)


def export_generator(network: Any, tokenizer: Path, out: Path) -> None:
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    words = PreTrainedTokenizerFast(tokenizer_file=str(tokenizer), **special)
    _Loaded(T5Loader(), network, words).convert(str(out), quantization="int8", force=True)
    shutil.copyfile(tokenizer, out / TOKENIZER)


@torch.no_grad()
def export_causal_generator(folder: Path, out: Path, vocabulary: int | None) -> None:
    """In the 16 bits that training saves. Refuses a model that CTranslate2 would miscompute."""
    lm = CausalModel(folder, torch.device("cpu"))
    for weight in lm.module.parameters():  # so that rounding is no part of the error below
        weight.copy_(weight.half())
    sample = torch.tensor([lm.start, *lm.encode([SAMPLE])[0]])
    expected = lm.module(sample[None, :-1]).logits[0].log_softmax(1).gather(1, sample[1:, None])
    ids, end = {str(token): token for token in range(lm.vocabulary_size)}, str(lm.end)
    words = SimpleNamespace(get_vocab=ids.copy, bos_token=end, eos_token=end, unk_token=end)
    loader = GPT2Loader() if lm.module.config.model_type == "gpt2" else LlamaLoader()
    try:
        _Loaded(loader, lm.module, words).convert(str(out), quantization="float16", force=True)
        served = Generator(str(out), compute_type="float32")
        (found,) = served.score_batch([list(map(str, sample.tolist()))])
        error = (torch.tensor(found.log_probs) - expected[:, 0]).abs().max().item()
    except (KeyError, NotImplementedError, ValueError):  # a setting that it does not know
        error = float("inf")
    if not error <= LARGEST_ERROR:
        raise UserError(
            f"TGLS cannot serve the model in {folder}: its config.json has a setting that "
            "CTranslate2 would ignore.\nChoose another under `models` in params.yaml."
        )
    shutil.copyfile(folder / TOKENIZER, out / TOKENIZER)
    write_json(out / FRAMES_FILE, {name: frame._asdict() for name, frame in lm.frames.items()})
    # An older ranking has rare words too, and their order could spell out a name.
    public = (t for t in lm.ranking[:vocabulary] if any(public_words(lm.tokenizer.decode([t]))))
    write_ranking(out, sorted(public))


def export_critic(network: Any, tokenizer: Path, out: Path) -> None:
    """The layers are quantised in blocks, since DeBERTa's few huge activations spoil one scale."""
    out.mkdir(parents=True, exist_ok=True)
    example, traced = torch.ones(1, 8, dtype=torch.long), BytesIO()
    logging.disable(logging.WARNING)  # The exporter and the quantisers report every node.
    # Without a handler, importing the quantiser would turn on every library's log.
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                CriticNetwork(network).eval(),
                (example, torch.zeros_like(example)),
                traced,  # type: ignore[arg-type]
                input_names=list(INPUTS),
                dynamic_axes={name: {1: "length"} for name in INPUTS},
                dynamo=False,
            )
        layers = MatMulNBitsQuantizer(
            onnx.load_from_string(traced.getvalue()),
            bits=8,
            block_size=128,
            is_symmetric=True,
            accuracy_level=4,  # Activations are int8 too.
        )
        layers.process()
        quantize_dynamic(layers.model.model, out / NETWORK, op_types_to_quantize=["Gather"])
    finally:
        logging.root.removeHandler(handler)
        logging.disable(logging.NOTSET)
    shutil.copyfile(tokenizer, out / TOKENIZER)
