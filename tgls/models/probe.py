"""Times one linear layer in each precision, because no precision is fastest on every machine."""

from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from typing import get_args

import torch

from tgls.config import Precision
from tgls.models.device import find_device, is_bf16
from tgls.models.precision import fast_linear

WORTHWHILE = 1.2  # A coarser precision must be this many times faster to be chosen.
ROWS, WIDTH = 384, 768
TRIALS, PATIENCE_SECONDS = 30, 0.4


@torch.no_grad()
def probe_precision(device: str | None = None) -> dict[str, str]:
    """The values for the `precision` section of params.yaml."""
    if (found := find_device(device)).type == "cuda":
        choice = "bf16" if is_bf16("bf16", found) else "fp32"
        return {"inference": choice, "training": choice}
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(ROWS, WIDTH, generator=generator)
    weight = torch.randn(2 * WIDTH, WIDTH, generator=generator)
    seconds = {
        name: _fastest(partial(fast_linear(weight, torch.zeros(2 * WIDTH), inputs, name), inputs))
        for name in get_args(Precision)
    }
    trainable = {name: seconds[name] for name in ("fp32", "bf16")}
    return {"inference": choose(seconds), "training": choose(trainable)}


def choose(seconds: Mapping[str, float]) -> str:
    """`seconds` runs from the finest precision to the coarsest."""
    best, *coarser = seconds
    for name in coarser:
        if seconds[name] * WORTHWHILE < seconds[best]:
            best = name
    return best


def _fastest(work: Callable[[], object]) -> float:
    work()  # The first call compiles the kernel.
    times: list[float] = []
    while len(times) < TRIALS and sum(times) < PATIENCE_SECONDS:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)
