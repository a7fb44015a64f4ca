"""The architectures' forward passes, on packed tokens and on transformers' own weight files.

transformers' classes take longer to import than a whole model folder takes to load, and they
cannot read weights that are stored in eight bits. Tests hold each network to its counterpart.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from tgls.errors import UserError
from tgls.models.networks.bert import Bert, Roberta
from tgls.models.networks.decoders import Gpt2, Llama
from tgls.models.networks.files import family_of, lacking, opening, read_config
from tgls.models.networks.network import Network

FAMILIES: dict[str, type[Network]] = {
    "gpt2": Gpt2,
    "llama": Llama,
    "bert": Bert,
    "roberta": Roberta,
}
DECODERS = ("gpt2", "llama")


def load_network(
    folder: Path, device: torch.device, families: Sequence[str] = (*FAMILIES,), head: str = ""
) -> Any:
    """`families` are the architectures allowed, and `head` names weights that the job needs."""
    with opening(folder):
        config, found = read_config(folder), require_family(folder, families)
        try:
            network = FAMILIES[found](folder, FAMILIES[found].DEFAULTS | config, device)
        except (KeyError, AttributeError) as error:
            raise ValueError(f"it lacks a setting or a weight: {error}") from None
    if head and not hasattr(network.weights, head):
        raise lacking(folder, head)
    return network


def require_family(folder: Path, families: Sequence[str]) -> str:
    if (found := family_of(folder) or "nameless") not in families:
        raise UserError(
            f"The model in {folder} is a {found} model where a {' or '.join(families)} model "
            "is needed.\nChoose another in params.yaml."
        )
    return found
