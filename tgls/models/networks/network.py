"""What all architectures share: reading, converting and writing their weights."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import gelu, silu

from tgls.config import Precision
from tgls.migrations.weights import weight_folders
from tgls.models.file_names import CONFIG, WEIGHTS
from tgls.models.networks.files import write_weights
from tgls.models.networks.layers import RoundedTable, Table, assemble
from tgls.models.precision import Linear, RoundedLinear, is_int8
from tgls.models.tokenizer import TOKENIZER, read_tokenizer
from tgls.runtime.files import write_json, write_text

# GPT-2's own curve is within 0.0005 of `gelu`, which is one fast kernel.
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"gelu": gelu, "gelu_new": gelu, "silu": silu}
_UNUSED = re.compile(
    r"^cls\.|\.attn\.(masked_)?bias$|position_ids$|inv_freq$|^(bert|roberta)\.pooler"
)
_HEADS = ("lm_head.weight", "lm_head.decoder.weight")
_TIED = (*_HEADS, "lm_head.decoder.bias")
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class Network:
    """`weights` is the tree of layers, under the names that transformers gives them."""

    BODY: ClassVar[str]
    BLOCKS: ClassVar[str]  # in the body, as is the next
    WORDS: ClassVar[str]
    EPSILON: ClassVar[str]  # a key of the config, as are the next two
    ACTIVATION: ClassVar[str] = "hidden_act"
    DEPTH: ClassVar[str] = "num_hidden_layers"
    DEFAULTS: ClassVar[dict[str, Any]]  # transformers' own, for keys that a config may lack

    def __init__(self, folder: Path, config: dict[str, Any], device: torch.device) -> None:
        self.folder, self.config, self.device = folder, config, device
        self.tokenizer = read_tokenizer(folder)
        self.weights: Any = assemble(dict(self._read()), config[self.EPSILON])
        self.body: Any = self.weights.get_submodule(self.BODY)
        self._blocks = self.body.get_submodule(self.BLOCKS)
        self.depth: int = config[self.DEPTH]
        self.blocks: list[Any] = [self._blocks.get_submodule(str(n)) for n in range(self.depth)]
        self.activation = activation(config[self.ACTIVATION])

    @property
    def words(self) -> Table:
        return self.body.get_submodule(self.WORDS)

    def read_sample(self) -> Tensor:
        """The last states [tokens, width] of some ordinary text."""
        raise NotImplementedError

    def trainable(self) -> list[nn.Parameter]:
        """The weights to train, which leave out the words' embeddings.

        Those are half of a small model, and a cut output layer would train only some of them.
        """
        self._replace(RoundedLinear, lambda layer: layer.restored())
        self.words.requires_grad_(False)
        return [weight for weight in self.weights.parameters() if weight.requires_grad]

    @torch.no_grad()
    def freeze(self, precision: Precision) -> None:
        """Converts the blocks for inference."""
        self.weights.requires_grad_(False)
        if is_int8(precision, self.device):
            self._round_blocks()
        self._replace((Linear, RoundedLinear), lambda layer: layer.frozen(precision))

    def save(self, folder: Path) -> None:
        """In 16 bits, which halves what each run adds to the disk. transformers can load it."""
        weights = self.weights.state_dict()
        self._write(folder, {name: weight.half() for name, weight in weights.items()})

    @torch.no_grad()
    def save_for_inference(self, folder: Path, precision: Precision) -> None:
        """At half the size, or for int8 at a quarter and ready converted."""
        if precision == "int8":
            self._round_blocks()
            self.body.set_submodule(self.WORDS, RoundedTable.of(self.words.whole()))
        for layer in self.weights.modules():
            if not isinstance(layer, RoundedLinear | RoundedTable):
                for weight in layer.parameters(recurse=False):
                    weight.data = weight.half()
        self._write(folder, self.weights.state_dict())

    def _turned(self, name: str, weight: Tensor) -> Tensor:
        """From the file's layout to [outputs, inputs], or back."""
        return weight

    def _read(self) -> Iterator[tuple[str, Tensor]]:
        """Copies, since a file that stayed mapped could be overwritten under a running model."""
        stored: dict[str, Tensor] = {}
        for folder in weight_folders(self.folder, self.config):
            stored |= load_file(folder / WEIGHTS)
        if self.config["tie_word_embeddings"]:
            self._settle_tie(stored)
        prefix = "" if any(name.startswith(f"{self.BODY}.") for name in stored) else f"{self.BODY}."
        tied = _TIED if self.config["tie_word_embeddings"] else ()
        for name, weight in stored.items():
            path, _, part = f"{prefix}{name}".rpartition(".")
            name = f"{path}.{_OLD_NAMES.get(part, part)}"
            if not _UNUSED.search(name) and name not in tied:
                kind = torch.float32 if weight.is_floating_point() else weight.dtype
                weight = self._turned(name, weight)
                yield name, torch.empty(weight.shape, dtype=kind, device=self.device).copy_(weight)

    def _settle_tie(self, stored: dict[str, Tensor]) -> None:
        """As in transformers, a stored head stands in for missing embeddings, or unties others."""
        for head in (stored[name] for name in _HEADS if name in stored):
            words = stored.setdefault(f"{self.BODY}.{self.WORDS}.weight", head)
            self.config["tie_word_embeddings"] = torch.equal(words, head)

    def _write(self, folder: Path, weights: dict[str, Tensor]) -> None:
        write_json(folder / CONFIG, self.config | {"dtype": "float32"})
        write_text(folder / TOKENIZER, self.tokenizer.to_str())
        write_weights({name: self._turned(name, w) for name, w in weights.items()}, folder)

    def _round_blocks(self) -> None:
        samples: dict[nn.Module, Tensor] = {}
        hooks = [
            layer.register_forward_pre_hook(lambda own, inputs: samples.update({own: inputs[0]}))
            for layer in self._blocks.modules()
            if isinstance(layer, Linear)
        ]
        if hooks:
            self.read_sample()
            self._replace(Linear, lambda layer: RoundedLinear.of(layer, samples.pop(layer)))

    def _replace(self, kind: type | tuple[type, ...], change: Callable[[Any], nn.Module]) -> None:
        """One layer at a time, so that each old one is freed before the next is made."""
        blocks = self._blocks
        for name in [name for name, layer in blocks.named_modules() if isinstance(layer, kind)]:
            blocks.set_submodule(name, change(blocks.get_submodule(name)))


def activation(name: str) -> Callable[[Tensor], Tensor]:
    if name in ACTIVATIONS:
        return ACTIVATIONS[name]
    from transformers.activations import ACT2FN

    return ACT2FN[name]
