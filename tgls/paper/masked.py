"""RoBERTa, as the source of word vectors and of words to fill a gap."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import normalize

from tgls.models.device import is_int8, to_device
from tgls.models.encoder import Encoder
from tgls.models.networks import linear_layer, set_precision
from tgls.models.rows import Rows
from tgls.paper.int8 import SAMPLE_TEXTS, quantise
from tgls.settings import Precision


class Features(NamedTuple):
    """Unit vectors for one text."""

    tokens: Tensor  # [tokens, width], without <s> and </s>
    offsets: list[int]  # where each token starts in the text
    sentence: Tensor  # [width]


class Gap(NamedTuple):
    """A place for one word. With `seed`, the model gets a partial view of the `old` word."""

    before: str
    after: str
    old: str = ""
    seed: int | None = None


class _Query(NamedTuple):
    gaps: Sequence[Gap]
    tokens: list[int]
    masks: list[int]  # where each gap's is


class MaskedModel:
    def __init__(self, folder: Path, device: torch.device, precision: Precision) -> None:
        self.encoder = encoder = Encoder(folder, device)
        self._body, self._head = encoder.module.base_model, encoder.module.lm_head
        # A layer of its own, so that the embeddings that it is tied to keep their precision.
        self._head.decoder = linear_layer(self._head.decoder.weight, self._head.bias)
        encoder.freeze(precision)
        set_precision(self._head, precision, device)
        if is_int8(precision, device):
            sample = encoder.encode(SAMPLE_TEXTS)
            places = [range(len(tokens)) for tokens in sample]
            quantise([encoder.module], lambda: self._head(encoder.last_states(sample, places)))
        every = [[token] for token in range(encoder.module.config.vocab_size)]
        self._pieces = encoder.tokenizer.decode_batch(every)

    @torch.inference_mode()
    def features(
        self, texts: Sequence[str], token_layer: int, sentence_layer: int, pooled: bool
    ) -> list[Features]:
        """The sentence's vector is that of <s>, or with `pooled` the mean of its tokens'."""

        def work(batch: Sequence[Encoding]) -> list[Features]:
            rows = self.encoder.rows([encoding.ids for encoding in batch])
            states = self._layers(rows, max(token_layer, sentence_layer))
            tokens, whole = normalize(states[token_layer], dim=1), states[sentence_layer]
            spans = [slice(path[0] + 1, path[-1]) for path in rows.paths]
            vectors = [whole[s].mean(0) if pooled else whole[s.start - 1] for s in spans]
            sentences = normalize(torch.stack(vectors), dim=1)
            return [
                Features(tokens[span], [start for start, _ in encoding.offsets[1:-1]], sentence)
                for span, encoding, sentence in zip(spans, batch, sentences, strict=True)
            ]

        return self.encoder.batcher.map(work, self.encoder.tokenizer.encode_batch(texts), len)

    def _layers(self, rows: Rows, last: int) -> list[Tensor]:
        """The embeddings, and the states after each layer. None after the `last` is run."""
        states = [self._body.embeddings(rows.ids, position_ids=rows.positions)]
        for layer in self._body.encoder.layer[:last]:
            states.append(layer(states[-1], rows.mask))
        return [own.flatten(0, 1) for own in states]

    @torch.inference_mode()
    def fill(
        self, texts: Sequence[Sequence[Gap]], top_k: int, masked_share: float = 1.0
    ) -> list[list[list[str]]]:
        """The whole words among each gap's `top_k` tokens, likeliest first.

        The gaps of one text, given from left to right, are all masked in one pass.
        """

        def work(batch: Sequence[_Query]) -> list[list[list[str]]]:
            partly_seen = {
                (number, at): self._partly_masked(gap, masked_share)
                for number, query in enumerate(batch)
                for at, gap in zip(query.masks, query.gaps, strict=True)
                if gap.seed is not None
            }
            tokens, masks = [q.tokens for q in batch], [q.masks for q in batch]
            logits = self._head(self.encoder.last_states(tokens, masks, partly_seen))
            found = iter(logits.topk(min(top_k, logits.shape[1])).indices.tolist())
            return [[self._whole_words(next(found), gap) for gap in q.gaps] for q in batch]

        queries = list(map(self._query, texts))
        return self.encoder.batcher.map(work, queries, lambda query: len(query.tokens))

    def _query(self, gaps: Sequence[Gap]) -> _Query:
        between = (one.after.removesuffix(other.old + other.after) for one, other in pairwise(gaps))
        pieces = [*map(str.rstrip, (gaps[0].before, *between)), gaps[-1].after]
        tokens, *later = self.encoder.encode(pieces)
        masks = []
        for piece in later:  # Each has its own <s> and </s>.
            masks.append(len(tokens) - 1)
            tokens = [*tokens[:-1], self.encoder.mask, *piece[1:]]
        return _Query(gaps, tokens, masks)

    def _partly_masked(self, gap: Gap, share: float) -> Tensor:
        """The old word's embedding with a random `share` of its dimensions set to zero."""
        (word,) = self.encoder.encode([f" {gap.old}" if gap.before else gap.old])
        vector = self.encoder.words(to_device(word[1:-1], self.encoder.device)).mean(0)
        kept = np.random.default_rng(gap.seed).random(len(vector)) >= share
        return vector * to_device(kept, self.encoder.device)

    def _whole_words(self, tokens: list[int], gap: Gap) -> list[str]:
        pieces = (self._pieces[token] for token in tokens)
        words = (piece.strip() for piece in pieces if piece.startswith(" ") or not gap.before)
        return [word for word in words if word.isalnum()]
