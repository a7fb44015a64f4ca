"""Takes from the corpus what search starts from and edits with."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.errors import UserError
from tgls.store.prepared import read_train
from tgls.store.proposals import read_proposals
from tgls.tasks.protocol import MINING, Figures


def mine(
    *,
    snapshot: Path,
    formal: Path,
    rules: Path,
    proposals: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> Figures:
    if params.teaching and not proposals.exists():
        raise UserError(
            f"params.yaml names a teacher, but there is no {proposals}.\n"
            "If dvc.yaml has no stage `teach`, replace it with a new workspace's. Then `tgls run`."
        )
    proposed = read_proposals(proposals) if params.teaching else {}
    corpus, second = (read_train(path)[: params.mine.sentences] for path in (snapshot, formal))
    return MINING.of(params).mine(corpus, second, rules, proposed, out, params, device)
