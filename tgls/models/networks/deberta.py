"""DeBERTa-v3's classifier.

transformers projects and multiplies all 512 relative positions again for each batch, which for
short sentences is half of the work. Here they are projected once, and cut to the batch's width.
"""

import math
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from tgls.errors import UserError
from tgls.models.networks.bert import Bert
from tgls.models.networks.network import activation
from tgls.models.packing import Packing, pack_apart
from tgls.models.precision import SAMPLE_TEXTS


class Deberta(Bert):
    BODY = "deberta"

    @torch.no_grad()
    def __init__(self, folder: Path, config: dict[str, Any], device: torch.device) -> None:
        _require_version_3(config, folder)
        super().__init__(folder, config, device)
        table = self.body.encoder.LayerNorm(self.body.encoder.rel_embeddings.weight)
        self._span = len(table) // 2
        self._relative = [  # for each layer, keys and queries [heads, head size, positions]
            [
                self._by_head(project(table)).permute(1, 2, 0)
                for project in (block.attention.self.key_proj, block.attention.self.query_proj)
            ]
            for block in self.blocks
        ]
        longest = config.get("max_relative_positions", -1)
        self._longest = longest if longest > 0 else config["max_position_embeddings"]

    def classify(self, packing: Packing) -> Tensor:
        pooled = self.weights.pooler.dense(self.first_tokens(packing))
        return self.weights.classifier(activation(self.config["pooler_hidden_act"])(pooled))

    def read_sample(self) -> Tensor:
        pairs = list(zip(SAMPLE_TEXTS, reversed(SAMPLE_TEXTS), strict=True))
        sample = [pair.ids for pair in self.tokenizer.encode_batch_fast(pairs)]
        return self.last_states(pack_apart(sample, self.device))

    def _inputs(self, packing: Packing, embedded: Tensor | None) -> Tensor:
        return self.body.embeddings.LayerNorm(self.words(packing.ids))

    def _attend(self, number: int, states: Tensor, packing: Packing) -> Tensor:
        """Content attends to content and to position, and position to content."""
        attention, (keys, queries) = self.blocks[number].attention.self, self._relative[number]
        sizes = [len(mask) * mask.shape[3] for mask in packing.masks]
        buckets = (
            self._by_head(project(states).float()).index_select(0, packing.members).split(sizes)
            for project in (attention.query_proj, attention.key_proj, attention.value_proj)
        )
        outputs = []
        for mask, *parts in zip(packing.masks, *buckets, strict=True):
            q, k, v = (part.unflatten(0, (len(mask), -1)).transpose(1, 2) for part in parts)
            near, rows = _offsets(mask.shape[3], self._span, self._longest, self.device)
            rows, scale = rows.long().expand(*q.shape[:2], -1, -1), (3 * q.shape[3]) ** -0.5
            bias = (q @ keys[..., near]).gather(3, rows)
            bias += (k @ queries[..., near]).gather(3, rows.mT).mT
            bias = bias.mul_(scale).masked_fill_(~mask, float("-inf"))
            found = scaled_dot_product_attention(q, k, v, bias, scale=scale)
            outputs.append(found.transpose(1, 2).flatten(0, 1))
        return torch.cat(outputs).index_select(0, packing.slots)


@cache
def _offsets(width: int, span: int, longest: int, device: torch.device) -> tuple[slice, Tensor]:
    """The rows of the table that this width needs, and which of them each two tokens use.

    Each near distance has a row. Those past half the span share rows, on a logarithmic scale.
    """
    places, middle, reach = torch.arange(width, device=device), span // 2, min(width, span)
    gaps = places[:, None] - places
    share = (gaps.abs().clamp(min=middle) / middle).log() / math.log((longest - 1) / middle)
    far = ((share * (middle - 1)).ceil() + middle) * gaps.sign()
    buckets = torch.where(gaps.abs() <= middle, gaps, far)
    return slice(span - reach, span + reach), (buckets + reach).clamp(0, 2 * reach - 1).short()


def _require_version_3(config: dict[str, Any], folder: Path) -> None:
    wanted = {"relative_attention": True, "share_att_key": True, "position_biased_input": False}
    if (
        any(config.get(key) != value for key, value in wanted.items())
        or not all(kind in str(config.get("pos_att_type")) for kind in ("c2p", "p2c"))
        or config.get("norm_rel_ebd") != "layer_norm"
        or config.get("position_buckets", -1) <= 0
        or config.get("conv_kernel_size")
    ):
        raise UserError(
            f"The model in {folder} is a DeBERTa, but not of version 3.\n"
            "Choose a DeBERTa-v3 or a RoBERTa in params.yaml."
        )
