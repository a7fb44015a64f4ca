"""A BERT that was trained so that sentences of like meaning get like vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from torch.nn.functional import normalize
from transformers import MODEL_MAPPING

from tgls.models.networks import Network, require_family
from tgls.models.rows import side_by_side
from tgls.runtime.progress import progress
from tgls.settings import Precision

Vectors = NDArray[np.float32]  # a unit vector for each sentence
TEXTS_AT_ONCE = 1024


class SentenceEncoder(Network):
    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        require_family(folder, ["bert"])
        super().__init__(MODEL_MAPPING, folder, device, add_pooling_layer=False)
        self.tokenizer.enable_truncation(self.module.config.max_position_embeddings)
        self.freeze(precision)

    @torch.inference_mode()
    def vectors(self, texts: Sequence[str], label: str = "encode") -> Vectors:
        found = []
        with progress(label, len(texts), "sentences") as bar:
            for first in range(0, len(texts), TEXTS_AT_ONCE):
                encodings = self.tokenizer.encode_batch(list(texts[first : first + TEXTS_AT_ONCE]))
                found.append(torch.stack(self.batcher.map(self._read, encodings, len)).cpu())
                bar.update(len(encodings))
        return torch.cat(found).numpy()

    def _read(self, batch: Sequence[Encoding]) -> list[torch.Tensor]:
        """The mean of the last layer's vectors."""
        rows = side_by_side([encoding.ids for encoding in batch], self.device)
        output = self.module(rows.ids, position_ids=rows.positions, attention_mask=rows.mask)
        states = output.last_hidden_state.flatten(0, 1)
        return [normalize(states[path[0] : path[-1] + 1].mean(0), dim=0) for path in rows.paths]
