"""The starter's two hub models, and the low-rank adapters that hold all that they learned."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, logging

from tgls.models.starter.settings import Part
from tgls.runtime.files import replacing

GENERATOR_RANK, CRITIC_RANK = 24, 32
# The critic tells distances apart up to this many tokens, where DeBERTa has 256. That nearly
# halves its time, and a word is seldom further than this from its counterpart in the rewrite.
CRITIC_REACH = 64


class Adapted:
    """A frozen network with an adapter. `whole` names the small parts that are trained whole."""

    def __init__(self, network: Any, rank: int, whole: tuple[str, ...] = ()) -> None:
        torch.manual_seed(0)  # for the adapter's first values
        lora = LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
        self.network = get_peft_model(network, lora).eval()  # Runs are too short to need dropout.
        for name, weight in self.network.named_parameters():
            if any(part in name for part in whole):
                weight.data = weight.data.float()
                weight.requires_grad_()
        self._weights = {n: w for n, w in self.network.named_parameters() if w.requires_grad}
        self.device = network.device

    def trainable(self) -> list[torch.nn.Parameter]:
        return list(self._weights.values())

    def load(self, adapter: Path) -> None:
        stored = load_file(adapter)
        for name, weight in self._weights.items():
            weight.data.copy_(stored[name])

    def save(self, adapter: Path) -> None:
        halved = {name: weight.detach().half().cpu() for name, weight in self._weights.items()}
        with replacing(adapter) as partial:
            partial.write_bytes(save(halved))

    def merged(self) -> Any:
        """The plain network, with the adapter added into its weights."""
        return self.network.merge_and_unload()


def load_adapted(part: Part, folder: Path, dtype: torch.dtype, device: torch.device) -> Adapted:
    """The hub's model in `folder`, with an adapter that changes nothing yet."""
    logging.set_verbosity_error()  # It warns that flan-t5's output layer is not tied, as is right.
    logging.disable_progress_bar()
    return (_generator if part == "generator" else _critic)(folder, dtype, device)


def _generator(folder: Path, dtype: torch.dtype, device: torch.device) -> Adapted:
    network = AutoModelForSeq2SeqLM.from_pretrained(
        folder,
        dtype=dtype,
        attn_implementation="eager",  # On a CPU, sdpa trains a quarter slower at these lengths.
    )
    # transformers says of every T5 that it is tied, and flan-t5 is not.
    network.config.tie_word_embeddings = network.lm_head.weight is network.shared.weight
    return Adapted(network.to(device), GENERATOR_RANK)


def _critic(folder: Path, dtype: torch.dtype, device: torch.device) -> Adapted:
    """An entailment model that also reads which tokens were changed, as their type."""
    network = AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype)
    config, weights = network.config, network.state_dict()
    distances = "deberta.encoder.rel_embeddings.weight"
    middle = len(weights[distances]) // 2
    weights[distances] = weights[distances][middle - CRITIC_REACH : middle + CRITIC_REACH].clone()
    marks = torch.zeros(2, config.hidden_size, dtype=dtype)
    weights["deberta.embeddings.token_type_embeddings.weight"] = marks
    config.update(
        {"position_buckets": -1, "max_relative_positions": CRITIC_REACH, "type_vocab_size": 2}
    )
    network = type(network).from_pretrained(None, config=config, state_dict=weights, dtype=dtype)
    # The marks are trained in fp32, whatever the precision of the layers that read them.
    embedding = network.deberta.embeddings.token_type_embeddings
    embedding.register_forward_hook(lambda _module, _input, output: output.to(dtype))
    return Adapted(network.to(device), CRITIC_RANK, ("token_type_embeddings", "classifier"))
