"""Adapts both pretrained models to the corpus (Appendix A)."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.models.adapting import Adapter
from tgls.models.causal import CausalModel
from tgls.models.preflight import check_models
from tgls.models.pretrained import locate
from tgls.store.prepared import read_train
from tgls.tasks.protocol import LEARNING


def finetune_lm(
    *,
    snapshot: Path,
    formal: Path,
    out: Path,
    checkpoints: Path,
    params: Params,
    device: torch.device,
) -> dict[str, list[float]]:
    """Returns each model's losses."""
    check_models(params)
    CausalModel(locate(params.models.causal), device).check()
    adapter = Adapter(
        "finetune_lm", out, checkpoints, params.precision.training, params.seed, device
    )
    return LEARNING.of(params).adapt(adapter, read_train(snapshot), read_train(formal), params)
