"""Turns the critic into the int8 file that ONNX Runtime serves."""

import logging
import math
import shutil
import warnings
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor

from tgls.models.critic import INPUTS, NETWORK
from tgls.models.tokenizer import TOKENIZER

MIXED = 32  # how many of a layer's inputs are rotated together; more are no more exact
_LAYER = "/layer/MatMul"  # as the exporter names `RotatedLinear.layer`


class CriticNetwork(torch.nn.Module):
    """An entailment network as the critic: the logit of entailment against its other classes."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, marks: Tensor) -> Tensor:
        """`tokens` and `marks` are [batch, length], padded with 0. Returns [batch]."""
        output = self.network(input_ids=tokens, attention_mask=tokens != 0, token_type_ids=marks)
        logits, entailment = output.logits.float(), self.network.config.label2id["entailment"]
        others = [index for index in range(self.network.config.num_labels) if index != entailment]
        return logits[:, entailment] - logits[:, others].logsumexp(dim=1)


class RotatedLinear(torch.nn.Module):
    """A linear layer that gives the same outputs, but whose inputs one int8 scale can hold.

    A few of DeBERTa's activations are huge, and would round the rest to nothing. A rotation spreads
    them over their neighbours (QuaRot, Ashkboos et al., 2024), and each token is scaled apart.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.features, self.mixed = layer.in_features, math.gcd(MIXED, layer.in_features)
        self.rotation = _hadamard(self.mixed)
        self.layer, self.bias = layer, layer.bias
        layer.weight.data = self._rotated(layer.weight.data)[0]
        layer.register_parameter("bias", None)

    def forward(self, inputs: Tensor) -> Tensor:
        """`inputs` is [1, length, features]."""
        rotated = self._rotated(inputs)
        sizes = rotated.abs().amax(dim=-1, keepdim=True).clamp(min=torch.finfo().tiny)
        return self.layer(rotated / sizes) * sizes + self.bias

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, self.mixed) @ self.rotation).reshape(1, -1, self.features)


def export_critic(network: Any, tokenizer: Path, out: Path) -> None:
    """It changes `network`, which is of no other use afterwards."""
    out.mkdir(parents=True, exist_ok=True)
    encoder = network.base_model.encoder
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            encoder.set_submodule(name, RotatedLinear(layer))
    logging.disable(logging.WARNING)  # The exporter and the quantiser report every node.
    # Without a handler, the quantiser would turn on every library's log.
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        with TemporaryDirectory(dir=out) as scratch:
            _quantise(_traced(network), plain := Path(scratch, NETWORK))
            _fold_constants(plain, out / NETWORK)
    finally:
        logging.root.removeHandler(handler)
        logging.disable(logging.NOTSET)
    shutil.copyfile(tokenizer, out / TOKENIZER)


def _hadamard(size: int) -> Tensor:
    """An orthogonal matrix whose entries all have one size. `size` is a power of two."""
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1, 1], [1, -1]]) / math.sqrt(2), _hadamard(size // 2))


def _traced(network: Any) -> onnx.ModelProto:
    example, traced = torch.ones(1, 8, dtype=torch.long), BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            CriticNetwork(network).eval(),
            (example, torch.zeros_like(example)),
            traced,  # type: ignore[arg-type]
            input_names=list(INPUTS),
            dynamic_axes={name: {1: "length"} for name in INPUTS},
            dynamo=False,
        )
    return onnx.load_from_string(traced.getvalue())


def _quantise(model: onnx.ModelProto, out: Path) -> None:
    """The embeddings and the rotated layers. The rotations themselves stay exact."""
    chosen = [n.name for n in model.graph.node if n.op_type == "Gather" or n.name.endswith(_LAYER)]
    quantize_dynamic(model, out, nodes_to_quantize=chosen, per_channel=True)


def _fold_constants(plain: Path, out: Path) -> None:
    """The tables of distances are worked out once, in a form that suits any processor."""
    options = SessionOptions()
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(out)
    InferenceSession(plain, options, ["CPUExecutionProvider"])
