"""Training's state on disk, so that a killed stage goes on where it was, to the same weights."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tgls.errors import UserError
from tgls.runtime.files import replacing

INTERVAL_VARIABLE, DEFAULT_INTERVAL = "TGLS_CHECKPOINT_SECONDS", 120


class Checkpoint:
    """The file's name must change with everything that the training depends on."""

    def __init__(
        self, path: Path | None, weights: Sequence[Tensor], optimiser: torch.optim.Optimizer
    ) -> None:
        self._path, self._weights, self._optimiser = path, weights, optimiser
        self._interval, self._saved = _interval(), monotonic()

    def restore(self) -> list[Tensor]:
        """The losses of the steps that are done. A missing or damaged file has none."""
        if self._path is None or not self._path.exists():
            return []
        try:
            with safe_open(self._path, "pt") as file:
                losses = json.loads(file.metadata()["losses"])
                tensors = {name: file.get_tensor(name).clone() for name in set(file.keys())}
        except (OSError, SafetensorError):
            print(f"warning: {self._path} is damaged, so training starts again.", file=sys.stderr)
            return []
        for name, tensor in tensors.items():
            index, kind = name.split(".")
            weight = self._weights[int(index)]
            if kind == "weight":
                weight.data.copy_(tensor)
            else:
                self._optimiser.state[weight][kind] = tensor.to(weight.device)
        return list(torch.tensor(losses, device=self._weights[0].device))

    def keep(self, losses: Sequence[Tensor], *, is_last: bool) -> None:
        """Saves when the interval has passed, and at the end, when Adam's state can go."""
        if self._path is None or not (is_last or monotonic() - self._saved >= self._interval):
            return
        tensors = {}
        for index, weight in enumerate(self._weights):
            state = {} if is_last else self._optimiser.state[weight]
            for kind, tensor in {"weight": weight, **state}.items():
                tensors[f"{index}.{kind}"] = tensor.detach().contiguous().cpu()
        metadata = {"losses": json.dumps(torch.stack(list(losses)).tolist())}
        with replacing(self._path) as partial:
            partial.write_bytes(save(tensors, metadata))
        self._saved = monotonic()


def _interval() -> int:
    text = os.environ.get(INTERVAL_VARIABLE) or str(DEFAULT_INTERVAL)
    if not text.isdecimal():
        raise UserError(f'{INTERVAL_VARIABLE} is "{text}".\nSet it to a whole number of seconds.')
    return int(text)
