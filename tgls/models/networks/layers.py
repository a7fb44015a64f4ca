"""Embeddings and norms, and the tree of layers that a weight file's names describe."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, layer_norm, rms_norm

from tgls.models.precision import Layer, Linear, RoundedLinear, scale_rows

_TABLE = re.compile(r"(embeddings|wte|wpe|embed_tokens|^lm_head|^lm_head\.decoder)$")


class Table(Layer):
    def forward(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.weight)

    def whole(self) -> Tensor:
        return self.weight

    def average(self) -> Tensor:
        return self.weight.detach().mean(0)


class RoundedTable(Table):
    """In eight bits, after each column is standardised.

    GPT-2 multiplies a few columns that hardly vary by states in the hundreds, so a plain
    rounding would move its logits.
    """

    centre: Tensor
    spread: Tensor

    @classmethod
    def of(cls, weight: Tensor) -> Self:
        centre, spread = weight.mean(0), weight.std(0).clamp(min=1e-6)
        rows = (weight - centre).div_(spread)
        scales = scale_rows(rows, 127)
        return cls(weight=rows.round_().to(torch.int8), scales=scales, centre=centre, spread=spread)

    def forward(self, ids: Tensor) -> Tensor:
        return torch.addcmul(self.centre, self.weight[ids] * self.scales[ids], self.spread)

    def whole(self) -> Tensor:
        return self(slice(None))

    def average(self) -> Tensor:
        return self.centre


class Norm(Layer):
    """With no bias it is Llama's, which does not centre."""

    def __init__(self, epsilon: float, **weights: Tensor) -> None:
        super().__init__(**weights)
        self._epsilon = epsilon

    def forward(self, states: Tensor) -> Tensor:
        if self.bias is None:
            return rms_norm(states, self.weight.shape, self.weight, self._epsilon)
        return layer_norm(states, self.weight.shape, self.weight, self.bias, self._epsilon)


def assemble(weights: Mapping[str, Tensor], epsilon: float) -> nn.Module:
    """The weight "a.b.weight" becomes the layer `tree.a.b`, of the kind that its shape shows."""
    layers: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for name, weight in weights.items():
        path, _, part = name.rpartition(".")
        layers[path][part] = weight
    tree = nn.Module()
    for path in sorted(layers):
        parent, (*steps, last) = tree, path.split(".")
        for step in steps:
            if not hasattr(parent, step):
                parent.add_module(step, nn.Module())
            parent = parent.get_submodule(step)
        parent.add_module(last, _layer(path, layers[path], epsilon))
    return tree


def _layer(path: str, weights: Mapping[str, Tensor], epsilon: float) -> Layer:
    is_rounded = "scales" in weights
    if _TABLE.search(path):
        return (RoundedTable if is_rounded else Table)(**weights)
    if weights["weight"].dim() == 1:
        return Norm(epsilon, **weights)
    return (RoundedLinear if is_rounded else Linear)(**weights)
