"""Takes from the corpus what search starts from and edits with."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.store.prepared import read_train
from tgls.tasks.protocol import MINING, Figures


def mine(
    *, snapshot: Path, formal: Path, rules: Path, out: Path, params: Params, device: torch.device
) -> Figures:
    corpus, second = (read_train(path)[: params.mine.sentences] for path in (snapshot, formal))
    return MINING.of(params).mine(corpus, second, rules, out, params, device)
