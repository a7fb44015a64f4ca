"""A BERT that was trained so that sentences of like meaning get like vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from torch.nn.functional import normalize

from tgls.config import Precision
from tgls.models.device import BATCH_TOKENS, Batcher
from tgls.models.networks import load_network
from tgls.models.packing import pack_apart
from tgls.runtime.progress import progress

Vectors = NDArray[np.float32]  # a unit vector for each sentence
TEXTS_AT_ONCE = 1024


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        self._model = load_network(folder, device, ["bert"])
        self._tokenizer = self._model.tokenizer
        self._tokenizer.enable_truncation(self._model.config["max_position_embeddings"])
        self._device, self._batcher = device, Batcher(2 * BATCH_TOKENS[device.type])
        self._model.freeze(precision)

    @torch.inference_mode()
    def vectors(self, texts: Sequence[str], label: str = "encode") -> Vectors:
        found = []
        with progress(label, len(texts), "sentences") as bar:
            for first in range(0, len(texts), TEXTS_AT_ONCE):
                encodings = self._tokenizer.encode_batch(list(texts[first : first + TEXTS_AT_ONCE]))
                found.append(torch.stack(self._batcher.map(self._read, encodings, len)).cpu())
                bar.update(len(encodings))
        return torch.cat(found).numpy()

    def _read(self, batch: Sequence[Encoding]) -> list[torch.Tensor]:
        """The mean of the last layer's vectors."""
        packing = pack_apart([encoding.ids for encoding in batch], self._device)
        states = self._model.last_states(packing).float()[: sum(map(len, batch))]
        return [normalize(own.mean(0), dim=0) for own in states.split(list(map(len, batch)))]
