"""A BERT that was trained so that sentences of like meaning get like vectors."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import normalize

from tgls.config import Precision
from tgls.models.device import BATCH_TOKENS, Batcher
from tgls.models.masked import Features
from tgls.models.packing import Packing, pack_apart, use_packed_attention
from tgls.models.precision import SAMPLE_TEXTS, convert_layers
from tgls.models.pretrained import load_model


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        self._model, self._tokenizer = load_model("AutoModel", folder, device, ["bert"])
        self._tokenizer.enable_truncation(self._model.config.max_position_embeddings)
        self._device, self._batcher = device, Batcher(2 * BATCH_TOKENS[device.type])
        use_packed_attention(self._model)
        sample = self._pack(self._tokenizer.encode_batch(list(SAMPLE_TEXTS)))
        convert_layers(self._model.encoder, precision, lambda: self._states(sample))

    @torch.inference_mode()
    def features(self, texts: Sequence[str]) -> list[Features]:
        """The last layer's vector for each token, and their mean for the sentence."""
        return self._batcher.map(self._read, self._tokenizer.encode_batch(list(texts)), len)

    def _read(self, batch: Sequence[Encoding]) -> list[Features]:
        states = self._states(self._pack(batch))[: sum(map(len, batch))]
        return [
            Features(
                tokens=normalize(own[1:-1]),
                offsets=[start for start, _ in encoding.offsets[1:-1]],
                sentence=normalize(own.mean(0), dim=0),
            )
            for encoding, own in zip(batch, states.split(list(map(len, batch))), strict=True)
        ]

    def _pack(self, batch: Sequence[Encoding]) -> Packing:
        return pack_apart([encoding.ids for encoding in batch], self._device)

    def _states(self, packing: Packing) -> Tensor:
        ids = packing.ids[None]
        states = self._model.embeddings(
            input_ids=ids, position_ids=packing.positions[None], token_type_ids=ids * 0
        )
        for layer in self._model.encoder.layer:
            states = layer(states, attender=packing)
        return states[0].float()
