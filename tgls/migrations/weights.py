"""Weights as earlier model folders stored them: in eight bits, and partly in another network."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

_LENDER = "tgls_words_in"  # a key of the config, which names a folder beside the generator's
_WORDS = (".wte.", ".embed_tokens.")  # what was borrowed from there


def read_weights(folder: Path) -> dict[str, Tensor]:
    """A network's weights as transformers names them and lays them out."""
    weights = load_file(folder / "model.safetensors")
    if lender := json.loads((folder / "config.json").read_bytes()).get(_LENDER):
        lent = load_file(folder.with_name(lender) / "model.safetensors")
        weights |= {name: w for name, w in lent.items() if any(part in name for part in _WORDS)}
    for layer in [name.removesuffix("scales") for name in weights if name.endswith(".scales")]:
        parts = {n.removeprefix(layer): weights.pop(n) for n in [*weights] if n.startswith(layer)}
        weights |= {layer + name: weight for name, weight in _unrounded(layer, parts).items()}
    return weights


def _unrounded(layer: str, parts: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each row had a scale. A table's columns were standardised, and a linear layer's inputs."""
    rows = parts["weight"] * parts["scales"]
    if "centre" in parts:
        return {"weight": torch.addcmul(parts["centre"], rows, parts["spread"])}
    weight, bias = rows * parts["gain"], parts["bias"] + rows @ parts["shift"]
    return {"weight": weight.t().contiguous() if ".c_" in layer else weight, "bias": bias}
