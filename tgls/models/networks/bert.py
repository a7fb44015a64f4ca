"""BERT and RoBERTa."""

from collections.abc import Collection
from typing import ClassVar

from torch import Tensor
from torch.nn.functional import gelu

from tgls.models.networks.network import Network
from tgls.models.packing import Packing, pack_apart, to_device
from tgls.models.precision import SAMPLE_TEXTS

EVERY = slice(None)


class Bert(Network):
    """`embedded`, where it is given, stands in for the embeddings of the packing's words."""

    BODY, BLOCKS, WORDS = "bert", "encoder.layer", "embeddings.word_embeddings"
    EPSILON = "layer_norm_eps"
    DEFAULTS: ClassVar = {
        "tie_word_embeddings": True,
        "layer_norm_eps": 1e-12,
        "hidden_act": "gelu",
        "pad_token_id": 1,  # RoBERTa's, which alone reads it
    }

    def states(self, packing: Packing, layers: Collection[int]) -> dict[int, Tensor]:
        """States [tokens, width] after these layers, counted from 1. No later layer is run."""
        states, kept = self._inputs(packing, None), {}
        for number in range(max(layers)):
            states = self._block(number, states, packing)
            if number + 1 in layers:
                kept[number + 1] = states
        return kept

    def last_states(
        self, packing: Packing, at: Tensor | slice = EVERY, embedded: Tensor | None = None
    ) -> Tensor:
        """The last layer's states for the tokens `at`, which alone get its feed-forward part."""
        states, last = self._inputs(packing, embedded), len(self.blocks) - 1
        for number in range(last):
            states = self._block(number, states, packing)
        return self._block(last, states, packing, at)

    def first_tokens(self, packing: Packing) -> Tensor:
        """The last state of each sequence's first token, from which classifiers read."""
        starts = to_device([path[0] for path in packing.paths], self.device)
        return self.last_states(packing, starts).float()

    def read_sample(self) -> Tensor:
        texts = self.tokenizer.encode_batch_fast(list(SAMPLE_TEXTS))
        return self.last_states(pack_apart([text.ids for text in texts], self.device))

    def _inputs(self, packing: Packing, embedded: Tensor | None) -> Tensor:
        tables = self.body.embeddings
        words = self.words(packing.ids) if embedded is None else embedded
        places = tables.position_embeddings(packing.positions + self._first_position())
        return tables.LayerNorm(words + tables.token_type_embeddings.weight[0] + places)

    def _first_position(self) -> int:
        return 0

    def _block(
        self, number: int, states: Tensor, packing: Packing, at: Tensor | slice = EVERY
    ) -> Tensor:
        block, mixed = self.blocks[number], self._attend(number, states, packing).flatten(1)
        output = block.attention.output
        states = output.LayerNorm(output.dense(mixed[at]) + states[at])
        inner = self.activation(block.intermediate.dense(states))
        return block.output.LayerNorm(block.output.dense(inner) + states)

    def _attend(self, number: int, states: Tensor, packing: Packing) -> Tensor:
        attention = self.blocks[number].attention.self
        query, key, value = (
            self._by_head(project(states))
            for project in (attention.query, attention.key, attention.value)
        )
        return packing.attend(number, query, key, value, None)

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(1, (self.config["num_attention_heads"], -1))


class Roberta(Bert):
    BODY = "roberta"

    def before_output(self, states: Tensor) -> Tensor:
        """What the masked model's output layer reads."""
        head = self.weights.lm_head
        return head.layer_norm(gelu(head.dense(states)))

    def output_layer(self) -> tuple[Tensor, Tensor]:
        """Its weight and its bias."""
        head = self.weights.lm_head
        return getattr(head, "decoder", self.words).whole(), head.bias

    def _first_position(self) -> int:
        return self.config["pad_token_id"] + 1
