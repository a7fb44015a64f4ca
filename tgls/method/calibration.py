"""Keeps a threshold's meaning when the critic learns.

Training moves all of a critic's scores, mostly upwards, so the old threshold would pass more
wrong rewrites.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from tgls.method.losses import Labelled, critic_logits
from tgls.models.starter.networks import Adapted

BATCH_SIZE = 16
SHIFTS = torch.linspace(-10, 10, 2001)  # in log odds


@torch.no_grad()
def keep_as_strict(
    model: Adapted, before: Path, after: Path, known: Sequence[Labelled], is_bf16: bool
) -> None:
    """Shifts the adapter `after`, to give these pairs the same mean chance as `before`.

    They must be of both kinds. Training lowers the plainly faulty ones, which would hide a rise
    near the threshold.
    """
    old, new = (_logits(model, adapter, known, is_bf16) for adapter in (before, after))
    misses = (new + SHIFTS[:, None]).sigmoid().mean(dim=1) - old.sigmoid().mean()
    entailment = model.network.config.label2id["entailment"]
    model.network.classifier.bias[entailment] += SHIFTS[misses.abs().argmin()].item()
    model.save(after)


def _logits(model: Adapted, adapter: Path, rows: Sequence[Labelled], is_bf16: bool) -> Tensor:
    model.load(adapter)
    rows = sorted(rows, key=lambda row: len(row.tokens))
    batches = (rows[first : first + BATCH_SIZE] for first in range(0, len(rows), BATCH_SIZE))
    # Autocast keeps its copies of the weights, so each adapter needs a block of its own.
    with torch.autocast(model.device.type, torch.bfloat16, enabled=is_bf16):
        return torch.cat([critic_logits(model, batch) for batch in batches]).cpu()
