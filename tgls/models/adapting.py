"""Fine-tunes pretrained models on plain sentences (Appendix A)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from tgls.config import TrainParams
from tgls.models.causal import CausalModel
from tgls.models.encoder import Encoder
from tgls.models.language_losses import Continuations, cross_entropy_loss, masked_lm_loss
from tgls.models.ranking import rank_tokens
from tgls.models.training import Run


@dataclass(frozen=True)
class Tuner:
    """Each method saves its model under `out`, and returns the losses."""

    out: Path
    run: Run

    def causal(
        self,
        base: Path,
        sentences: Sequence[str],
        params: TrainParams,
        vocabulary: int | None,
        corpus: Sequence[str],
    ) -> list[float]:
        """`corpus` decides which tokens a cut output layer keeps."""
        lm = CausalModel(base, self.run.device)
        lm.ranking = list(dict.fromkeys([*rank_tokens(lm.tokenizer, corpus), *lm.ranking]))
        lessons = [Continuations([lm.start], [tokens]) for tokens in lm.encode(sentences)]
        loss = partial(cross_entropy_loss, lm, lm.commonest(vocabulary))
        losses = self._run("causal").fit(lm, lessons, loss, params)
        lm.save(self.out / "causal")
        return losses

    def masked(self, base: Path, sentences: Sequence[str], params: TrainParams) -> list[float]:
        encoder, rng = Encoder(base, self.run.device), random.Random()
        loss = partial(masked_lm_loss, encoder, rng)
        return self.encoder(encoder, encoder.encode(sentences), loss, params, rng)

    def encoder(
        self,
        encoder: Encoder,
        examples: Sequence[Any],
        loss: Callable[[Sequence[Any]], torch.Tensor],
        params: TrainParams,
        rng: random.Random,
    ) -> list[float]:
        """Trains a masked model by any loss. `rng` is the one that the loss draws from."""
        losses = self._run("masked").fit(encoder, examples, loss, params, rng=rng)
        encoder.save(self.out / "masked")
        return losses

    def _run(self, model: str) -> Run:
        return replace(self.run, label=f"{self.run.label} {model}")
