"""A BERT that was trained so that sentences of like meaning get like vectors."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Encoding
from torch.nn.functional import normalize

from tgls.config import Precision
from tgls.models.device import BATCH_TOKENS, Batcher
from tgls.models.masked import Features
from tgls.models.networks import load_network
from tgls.models.packing import pack_apart


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        self._model = load_network(folder, device, ["bert"])
        self._tokenizer = self._model.tokenizer
        self._tokenizer.enable_truncation(self._model.config["max_position_embeddings"])
        self._device, self._batcher = device, Batcher(2 * BATCH_TOKENS[device.type])
        self._model.freeze(precision)

    @torch.inference_mode()
    def features(self, texts: Sequence[str]) -> list[Features]:
        """The last layer's vector for each token, and their mean for the sentence."""
        return self._batcher.map(self._read, self._tokenizer.encode_batch(list(texts)), len)

    def _read(self, batch: Sequence[Encoding]) -> list[Features]:
        packing = pack_apart([encoding.ids for encoding in batch], self._device)
        states = self._model.last_states(packing).float()[: sum(map(len, batch))]
        return [
            Features(
                tokens=normalize(own[1:-1]),
                offsets=[start for start, _ in encoding.offsets[1:-1]],
                sentence=normalize(own.mean(0), dim=0),
            )
            for encoding, own in zip(batch, states.split(list(map(len, batch))), strict=True)
        ]
