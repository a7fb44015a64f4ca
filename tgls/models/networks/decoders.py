"""GPT-2 and Llama."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor

from tgls.models.networks.layers import Table
from tgls.models.networks.network import Network
from tgls.models.packing import Attender, Packing, Preamble, Tokens, pack_trees
from tgls.models.precision import SAMPLE_TEXTS


class Decoder(Network):
    START: ClassVar[str]  # the key of the config that names the first token

    def __init__(self, folder: Path, config: dict[str, Any], device: torch.device) -> None:
        super().__init__(folder, config, device)
        self.start: int = config[self.START]
        self.preambles: Sequence[Preamble] = ()  # one for each layer, or none
        self._head = None if config["tie_word_embeddings"] else self.weights.lm_head

    @property
    def outputs(self) -> Table:
        """The output layer's weights, a row for each token."""
        return self._head or self.words

    def ignored_settings(self) -> list[str]:
        """The keys of the config for which transformers would compute something else."""
        return []

    def states(self, ids: Tensor, positions: Tensor, attender: Attender) -> Tensor:
        """The last layer's, [tokens, width]."""
        before = self.preambles[0].key.shape[1] if self.preambles else 0
        return self._states(ids, positions + before, attender)

    def read_preamble(self, tokens: Tokens) -> None:
        """All later text is taken to follow these tokens."""
        packing = pack_trees([[tokens]], self.device)
        recorder = _Recorder(packing, len(tokens), [])
        self.states(packing.ids, packing.positions, recorder)
        self.preambles = recorder.seen

    def read_sample(self) -> Tensor:
        texts = self.tokenizer.encode_batch_fast(list(SAMPLE_TEXTS), add_special_tokens=False)
        sample = pack_trees([[[self.start, *text.ids] for text in texts]], self.device)
        return self.states(sample.ids, sample.positions, sample)

    def _states(self, ids: Tensor, positions: Tensor, attender: Attender) -> Tensor:
        raise NotImplementedError

    def _preamble(self, layer: int) -> Preamble | None:
        return self.preambles[layer] if self.preambles else None


class _Recorder(NamedTuple):
    packing: Packing
    length: int
    seen: list[Preamble]

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, preamble: Preamble | None
    ) -> Tensor:
        self.seen.append(Preamble(*(part[: self.length].transpose(0, 1) for part in (key, value))))
        return self.packing.attend(layer, query, key, value, preamble)


class Gpt2(Decoder):
    BODY, BLOCKS, WORDS = "transformer", "h", "wte"
    EPSILON, ACTIVATION = "layer_norm_epsilon", "activation_function"
    START, DEPTH = "eos_token_id", "n_layer"
    DEFAULTS: ClassVar = {
        "tie_word_embeddings": True,
        "layer_norm_epsilon": 1e-5,
        "activation_function": "gelu_new",
        "eos_token_id": 50256,
    }

    def ignored_settings(self) -> list[str]:
        usual = {"scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False}
        return [key for key, value in usual.items() if self.config.get(key, value) != value]

    def _states(self, ids: Tensor, positions: Tensor, attender: Attender) -> Tensor:
        states = self.body.wte(ids) + self.body.wpe(positions)
        for number, block in enumerate(self.blocks):
            attention, mlp = block.attn, block.mlp
            parts = attention.c_attn(block.ln_1(states)).unflatten(
                1, (3, self.config["n_head"], -1)
            )
            query, key, value = parts.unbind(1)
            mixed = attender.attend(number, query, key, value, self._preamble(number))
            states = states + attention.c_proj(mixed.flatten(1))
            states = states + mlp.c_proj(self.activation(mlp.c_fc(block.ln_2(states))))
        return self.body.ln_f(states)

    def _turned(self, name: str, weight: Tensor) -> Tensor:
        is_turned = ".c_" in name and name.endswith(".weight") and weight.is_floating_point()
        return weight.t() if is_turned else weight


class Llama(Decoder):
    BODY, BLOCKS, WORDS, EPSILON = "model", "layers", "embed_tokens", "rms_norm_eps"
    START = "bos_token_id"
    DEFAULTS: ClassVar = {"tie_word_embeddings": False, "rms_norm_eps": 1e-6, "hidden_act": "silu"}

    def _states(self, ids: Tensor, positions: Tensor, attender: Attender) -> Tensor:
        frequencies, gain = self._rotation
        angles = (positions[:, None] * frequencies).repeat(1, 2)[:, None]
        cos, sin, heads = angles.cos() * gain, angles.sin() * gain, (-1, angles.shape[2])

        def rotated(part: Tensor) -> Tensor:
            first, second = part.chunk(2, dim=2)
            return (part * cos + torch.cat([-second, first], dim=2) * sin).to(part.dtype)

        states = self.body.embed_tokens(ids)
        for number, block in enumerate(self.blocks):
            attention, mlp, normed = block.self_attn, block.mlp, block.input_layernorm(states)
            query, key, value = (
                project(normed).unflatten(1, heads)
                for project in (attention.q_proj, attention.k_proj, attention.v_proj)
            )
            mixed = attender.attend(
                number, rotated(query), rotated(key), value, self._preamble(number)
            )
            states = states + attention.o_proj(mixed.flatten(1))
            normed = block.post_attention_layernorm(states)
            gate = self.activation(mlp.gate_proj(normed))
            states = states + mlp.down_proj(gate * mlp.up_proj(normed))
        return self.body.norm(states)

    @cached_property
    def _rotation(self) -> tuple[Tensor, float]:
        """RoPE's frequencies and gain. Its scaled kinds are left to transformers."""
        config = self.config
        rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
        if rope.get("rope_type", rope.get("type", "default")) != "default":
            from transformers.models.llama.modeling_llama import LlamaConfig, LlamaRotaryEmbedding

            theirs = LlamaRotaryEmbedding(LlamaConfig.from_dict(config))
            return theirs.inv_freq.to(self.device), theirs.attention_scaling
        size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        base = rope.get("rope_theta", config.get("rope_theta", 10_000))
        return 1 / base ** (torch.arange(0, size, 2, device=self.device) / size), 1.0
