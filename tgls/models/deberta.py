"""DeBERTa-v3's classifier, on packed tokens.

transformers projects and multiplies all 512 relative positions again for each batch, which for
short sentences is half of the work. Here they are projected once, and cut to the batch's width.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from tgls.config import Precision
from tgls.errors import UserError
from tgls.models.device import BATCH_TOKENS, Batcher
from tgls.models.packing import Packing, Tokens, pack_apart, to_device
from tgls.models.precision import SAMPLE_TEXTS, convert_layers
from tgls.models.pretrained import load_model

FAMILY = "deberta-v2"  # transformers' name for version 3 as well


class Deberta:
    def __init__(self, kind: str, folder: Path, device: torch.device, precision: Precision) -> None:
        self.model, self.tokenizer = load_model(kind, folder, device, [FAMILY])
        self.batcher, self._device = Batcher(BATCH_TOKENS[device.type]), device
        self._body = body = self.model.requires_grad_(False).deberta
        _require_version_3(self.model.config, folder)
        self._heads = (self.model.config.num_attention_heads, -1)
        table = body.encoder.get_rel_embedding()
        self._span = len(table) // 2
        self._relative = [  # for each layer, keys and queries [heads, head size, positions]
            [
                project(table).unflatten(1, self._heads).permute(1, 2, 0)
                for project in (layer.attention.self.key_proj, layer.attention.self.query_proj)
            ]
            for layer in body.encoder.layer
        ]
        pairs = list(zip(SAMPLE_TEXTS, reversed(SAMPLE_TEXTS), strict=True))
        sample = pack_apart([e.ids for e in self.tokenizer.encode_batch(pairs)], device)
        convert_layers(body.encoder.layer, precision, lambda: self._states(sample, slice(None)))

    def logits(self, sequences: Sequence[Tokens]) -> Tensor:
        packing = pack_apart(sequences, self._device)
        starts = to_device([path[0] for path in packing.paths], self._device)
        states = self._states(packing, starts).float()
        return self.model.classifier(self.model.pooler(states[:, None]))

    def _states(self, packing: Packing, at: Tensor | slice) -> Tensor:
        """The last layer's states for the tokens `at`, which alone get its feed-forward part."""
        layers, states = self._body.encoder.layer, self._body.embeddings(packing.ids[None])
        offsets = [self._offsets(mask.shape[3]) for mask in packing.masks]
        for layer, relative in zip(layers, self._relative, strict=True):
            attended = self._attend(layer.attention.self, relative, states, packing, offsets)[None]
            if layer is layers[-1]:
                attended, states = attended[:, at], states[:, at]
            states = layer.attention.output(attended, states)
            states = layer.output(layer.intermediate(states), states)
        return states[0]

    def _offsets(self, width: int) -> tuple[slice, Tensor]:
        """The rows of the table that this width needs, and which of them each two tokens use."""
        reach = min(width, self._span)
        buckets = self._body.encoder.get_rel_pos(torch.empty(1, width, 1, device=self._device))[0]
        rows = (buckets + reach).clamp(0, 2 * reach - 1)
        return slice(self._span - reach, self._span + reach), rows

    def _attend(
        self,
        attention: Any,
        relative: Sequence[Tensor],
        states: Tensor,
        packing: Packing,
        offsets: Sequence[tuple[slice, Tensor]],
    ) -> Tensor:
        """Content attends to content and to position, and position to content."""
        sizes = [len(mask) * mask.shape[3] for mask in packing.masks]
        buckets = (
            project(states)[0].float().index_select(0, packing.members).split(sizes)
            for project in (attention.query_proj, attention.key_proj, attention.value_proj)
        )
        outputs = []
        for mask, (near, rows), *parts in zip(packing.masks, offsets, *buckets, strict=True):
            q, k, v = (p.view(len(mask), len(rows), *self._heads).transpose(1, 2) for p in parts)
            rows, scale = rows.expand(*q.shape[:2], -1, -1), (3 * q.shape[3]) ** -0.5
            bias = (q @ relative[0][..., near]).gather(3, rows)
            bias += (k @ relative[1][..., near]).gather(3, rows.mT).mT
            bias = bias.mul_(scale).masked_fill_(~mask, float("-inf"))
            found = scaled_dot_product_attention(q, k, v, bias, scale=scale)
            outputs.append(found.transpose(1, 2).flatten(2).flatten(0, 1))
        return torch.cat(outputs).index_select(0, packing.slots)


def _require_version_3(config: Any, folder: Path) -> None:
    if (
        not (config.relative_attention and getattr(config, "share_att_key", False))
        or sorted(config.pos_att_type or ()) != ["c2p", "p2c"]
        or config.position_biased_input
        or getattr(config, "conv_kernel_size", 0)
    ):
        raise UserError(
            f"The model in {folder} is a DeBERTa, but not of version 3.\n"
            "Choose a DeBERTa-v3 or a RoBERTa in params.yaml."
        )
