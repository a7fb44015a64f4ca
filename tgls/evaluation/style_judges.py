"""The judges of formality and perplexity, which take no part in search or decoding."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from tgls.models.formality import FormalityModel
from tgls.runtime.progress import progress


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
