"""Turns trained networks into the int8 files that CTranslate2 and ONNX Runtime serve."""

import logging
import shutil
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import onnx
import torch
from ctranslate2.converters import Converter
from ctranslate2.converters.transformers import T5Loader
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import PreTrainedTokenizerFast

from tgls.models.critic import INPUTS, NETWORK
from tgls.models.tokenizer import TOKENIZER


class _LoadedT5(Converter):
    """CTranslate2's own converter would read the network from disk again."""

    def __init__(self, network: Any, tokenizer: Path) -> None:
        special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
        self._parts = network, PreTrainedTokenizerFast(tokenizer_file=str(tokenizer), **special)

    @torch.no_grad()
    def _load(self) -> Any:
        return T5Loader()(*self._parts)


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
    _LoadedT5(network, tokenizer).convert(str(out), quantization="int8", force=True)
    shutil.copyfile(tokenizer, out / TOKENIZER)


def export_critic(network: Any, tokenizer: Path, out: Path) -> None:
    """The layers are quantised in blocks, since DeBERTa's few huge activations spoil one scale."""
    out.mkdir(parents=True, exist_ok=True)
    example, traced = torch.ones(1, 8, dtype=torch.long), BytesIO()
    logging.disable(logging.WARNING)  # The exporter and the quantisers report every node.
    try:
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
        logging.disable(logging.NOTSET)
    shutil.copyfile(tokenizer, out / TOKENIZER)
