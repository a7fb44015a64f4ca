"""GPT-2 in the paper's search, for fluency and for stage 2's beams, in int8 where that is fast."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from tgls.models.beam_search import beam_search
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.device import is_int8
from tgls.models.draft import Draft
from tgls.models.frames import Beam, Frame, causal_drafts
from tgls.models.networks import linear_layer, set_precision
from tgls.models.rows import prefix_trees
from tgls.models.tokenizer import Tokens
from tgls.paper.int8 import SAMPLE_TEXTS, quantise
from tgls.settings import Precision


def load_fluency_model(
    folder: Path, device: torch.device, precision: Precision, vocabulary: int | None
) -> FrozenCausalModel:
    model = FrozenCausalModel(folder, device, precision, vocabulary)
    if is_int8(precision, device):
        parts = [model.lm.module.base_model, model.slices]
        quantise(parts, lambda: model.mean_log_probabilities([SAMPLE_TEXTS]))
    return model


class LoadedGenerator:
    """A generator as training left it, on the device of the search."""

    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        self._lm = lm = CausalModel(folder, device)
        lm.freeze(precision)
        lm.module.lm_head = head = linear_layer(lm.output_rows(lm.commonest(None)))
        set_precision(head, precision, device)
        if is_int8(precision, device):
            sample = [[lm.start, *tokens] for tokens in lm.encode(SAMPLE_TEXTS)]
            quantise([lm.module], lambda: head(lm.hidden(prefix_trees([sample], device))))

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        lm = self._lm
        return causal_drafts(self._search, lm.tokenizer, lm.frames[prompt], sources, beams)

    def _search(self, sources: Sequence[Tokens], frame: Frame, beams: int) -> list[list[Beam]]:
        search = partial(beam_search, self._lm, frame=frame, beams=beams)
        return self._lm.batcher.map(search, sources, lambda source: beams * (len(source) + 1))
