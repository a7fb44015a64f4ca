"""Trains the task's own judges, on sentences that no scoring model learns from."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.models.adapting import Adapter
from tgls.store.prepared import read_train
from tgls.tasks.protocol import LEARNING, Figures


def train_judges(
    *,
    snapshot: Path,
    formal: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> Figures:
    adapter = Adapter(
        "train_judges", out, checkpoints, params.precision.training, params.seed, device
    )
    return LEARNING.of(params).train_judges(
        adapter, read_train(snapshot), read_train(formal), params
    )
