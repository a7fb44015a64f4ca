"""What each task's evaluation provides: paraphrase.py and formality.py are its two forms."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import torch

from tgls.settings import Wording
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Example, Pair

Columns = Mapping[str, Sequence[float]]  # under each name, a value for each sentence


class Measures(NamedTuple):
    columns: Columns
    figures: Mapping[str, float] = {}
    causal: Path | None = None  # the judge of perplexity, if the task has its own


class Measuring(Protocol):
    ALPHA: float  # BLEU's weight in choosing the best round, whatever `evaluate.alpha` is
    SHARES: Sequence[str]  # the columns whose means are reported

    def counts_as_change(self, pair: Pair) -> bool: ...

    def measure(
        self,
        examples: Sequence[Example],
        outputs: Sequence[str],
        columns: Columns,
        recipe: Recipe,
        judges: Path | None,
        device: torch.device,
    ) -> Measures: ...

    def quality(self, columns: Columns, wording: Wording) -> tuple[str, Sequence[float]]:
        """The name of the figure that the gate compares, and its value for each sentence."""
