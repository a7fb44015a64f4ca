"""p(formal | RoBERTa(<s>, y)): one linear layer on the masked model's last state for <s>."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from tgls.config import Precision
from tgls.errors import UserError
from tgls.models.encoder import Encoder
from tgls.models.language_losses import masked_lm_loss
from tgls.models.packing import Tokens, to_device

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
    head = nn.Linear(encoder.model.config["hidden_size"], 1)
    nn.init.normal_(head.weight, std=HEAD_SPREAD, generator=torch.Generator().manual_seed(seed))
    nn.init.zeros_(head.bias)
    encoder.model.weights.add_module(HEAD, head.to(encoder.device))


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
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        """`encoder` is the frozen model of that folder."""
        self._encoder = encoder
        if not hasattr(encoder.model.weights, HEAD):
            raise UserError(
                f"The model in {folder} has not learned formality.\n"
                "Train it first: `tgls init --task formality`, then `tgls run`."
            )

    @classmethod
    def load(cls, folder: Path, device: torch.device, precision: Precision) -> "FormalityModel":
        encoder = Encoder(folder, device)
        encoder.model.freeze(precision)
        return cls(encoder, folder)

    @torch.inference_mode()
    def log_probabilities(self, texts: Sequence[str]) -> list[float]:
        """log p(formal) for each text. A long one is judged by its start."""
        encoder = self._encoder
        longest = encoder.model.config["max_position_embeddings"] - 2
        encoded = [tokens[:longest] for tokens in encoder.encode(texts)]
        return encoder.batcher.map(lambda b: logsigmoid(_logits(encoder, b)).tolist(), encoded, len)


def _logits(encoder: Encoder, sequences: Sequence[Tokens]) -> Tensor:
    states = encoder.model.first_tokens(encoder.pack(sequences))
    return encoder.model.weights.get_submodule(HEAD)(states)[:, 0].float()
