"""p(formal | RoBERTa(<s>, y)): one linear layer on the masked model's last state for <s>."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from tgls.errors import UserError
from tgls.models.device import to_device
from tgls.models.encoder import Encoder
from tgls.models.file_names import WEIGHTS
from tgls.models.language_losses import masked_lm_loss
from tgls.models.networks import linear_layer
from tgls.models.tokenizer import Tokens
from tgls.settings import Precision

HEAD = "formality_head"
# <s> differs little between sentences, so with the usual 0.02 the logits take long to move.
HEAD_SPREAD = 0.15
# At full weight the masked words' noisy gradient drowns the other, and a short run learns no style.
MASKING_WEIGHT = 0.1


class Styled(NamedTuple):
    tokens: Tokens
    formality: float  # from 0 to 1


def add_head(encoder: Encoder, seed: int) -> None:
    """The head becomes a part of the model, and is trained and saved with it."""
    head = nn.Linear(encoder.module.config.hidden_size, 1)
    nn.init.normal_(head.weight, std=HEAD_SPREAD, generator=torch.Generator().manual_seed(seed))
    nn.init.zeros_(head.bias)
    encoder.module.add_module(HEAD, head.to(encoder.device))


def formality_loss(encoder: Encoder, examples: Sequence[Styled]) -> Tensor:
    logits = _logits(encoder, [example.tokens for example in examples])
    labels = to_device([example.formality for example in examples], encoder.device).float()
    return binary_cross_entropy_with_logits(logits, labels)


def joint_loss(encoder: Encoder, rng: random.Random, examples: Sequence[Styled]) -> Tensor:
    """Appendix A's two tasks. Only formal text is masked, so that word edits propose its words."""
    loss = formality_loss(encoder, examples)
    formal = [example.tokens for example in examples if example.formality == 1]
    if not formal:
        return loss
    return loss + MASKING_WEIGHT * len(formal) / len(examples) * masked_lm_loss(
        encoder, rng, formal
    )


class FormalityModel:
    def __init__(self, encoder: Encoder) -> None:
        """`encoder` is frozen, and its file has the head, which transformers passes over."""
        self._encoder = encoder
        with safe_open(encoder.folder / WEIGHTS, "pt") as file:
            if f"{HEAD}.weight" not in set(file.keys()):
                raise UserError(
                    f"The model in {encoder.folder} has not learned formality.\n"
                    "Train it first: `tgls init --task formality`, then `tgls run`."
                )
            parts = [file.get_tensor(f"{HEAD}.{part}").float() for part in ("weight", "bias")]
        encoder.module.add_module(HEAD, linear_layer(*parts).to(encoder.device))

    @classmethod
    def load(cls, folder: Path, device: torch.device, precision: Precision) -> "FormalityModel":
        encoder = Encoder(folder, device)
        encoder.freeze(precision)
        return cls(encoder)

    @torch.inference_mode()
    def log_probabilities(self, texts: Sequence[str]) -> list[float]:
        """log p(formal) for each text. A long one is judged by its start."""
        encoder = self._encoder
        longest = encoder.module.config.max_position_embeddings - 2
        encoded = [tokens[:longest] for tokens in encoder.encode(texts)]
        return encoder.batcher.map(lambda b: logsigmoid(_logits(encoder, b)).tolist(), encoded, len)


def _logits(encoder: Encoder, sequences: Sequence[Tokens]) -> Tensor:
    states = encoder.last_states(sequences, [[0]] * len(sequences))
    return encoder.module.get_submodule(HEAD)(states)[:, 0].float()
