"""The judges of formality and perplexity, which take no part in search or decoding."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from tgls.files import read_document, write_json
from tgls.models.style import FormalityModel
from tgls.progress import progress

_FILE, _FORMAT = "judges.json", "tgls-judges"


def write_judges(folder: Path, *, trained: bool) -> None:
    write_json(folder / _FILE, {"format": _FORMAT, "version": 1, "trained": trained})


def has_judges(folder: Path) -> bool:
    return (folder / _FILE).exists() and read_document(folder / _FILE, _FORMAT)["trained"]


class Judges:
    """They work in fp32, so that a verdict does not depend on the precision of the model judged."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.causal = folder / "causal"
        self._style = FormalityModel.load(folder / "masked", device, "fp32")

    def formality(self, texts: Sequence[str]) -> list[float]:
        """The probability that each text is formal."""
        distinct = list(dict.fromkeys(texts))
        with progress("judge formality", len(distinct), "sentences") as bar:
            found = dict(zip(distinct, self._style.log_probabilities(distinct), strict=True))
            bar.update(len(distinct))
        return [math.exp(found[text]) for text in texts]
