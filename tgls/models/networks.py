"""Pretrained networks, which transformers runs, and what to say when their files are unusable."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AutoConfig, logging
from transformers.pytorch_utils import Conv1D

from tgls.errors import UserError
from tgls.migrations.weights import read_weights
from tgls.models.device import BATCH_TOKENS, Batcher, is_bf16, out_of_memory
from tgls.models.file_names import CONFIG, NEEDED, WEIGHTS
from tgls.models.tokenizer import TOKENIZER, read_tokenizer
from tgls.runtime.files import replacing, write_text
from tgls.settings import Precision

DECODERS = ("gpt2", "llama")
LINEAR = (nn.Linear, Conv1D)  # The second is GPT-2's, with its weight transposed.


class Network:
    """A model with its tokenizer, and no dropout. `kinds` has the class for each architecture."""

    def __init__(self, kinds: Any, folder: Path, device: torch.device, **options: Any) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with opening(folder):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            module, loading = kinds[type(config)].from_pretrained(
                None,
                config=config,
                state_dict=read_weights(folder),
                output_loading_info=True,
                **{"dtype": torch.float32} | options,
            )
            self.module: Any = module.to(device).eval()
            self.tokenizer: Any = read_tokenizer(folder)
        if missing := loading["missing_keys"]:  # transformers fills them in at random.
            raise lacking(folder, min(missing))
        self.folder, self.device = folder, device
        self.batcher = Batcher(BATCH_TOKENS[device.type])

    def trainable(self) -> list[nn.Parameter]:
        """The weights to train, which leave out the words' embeddings.

        Those are half of a small model, and a cut output layer would train only some of them.
        """
        for table in (self.module.get_input_embeddings(), self.module.get_output_embeddings()):
            table.weight.requires_grad_(False)
        return [weight for weight in self.module.parameters() if weight.requires_grad]

    def freeze(self, precision: Precision) -> None:
        """Readies all but the output layer for inference."""
        self.module.requires_grad_(False)
        set_precision(self.module.base_model, precision, self.device)

    def save(self, folder: Path) -> None:
        """In 16 bits, which halves what each run adds to the disk. transformers can load it."""
        write_text(folder / CONFIG, self.module.config.to_json_string())
        write_text(folder / TOKENIZER, self.tokenizer.to_str())
        write_weights({name: w.half() for name, w in self.module.named_parameters()}, folder)


def set_precision(module: nn.Module, precision: Precision, device: torch.device) -> None:
    """Only the linear layers take bf16, since GPT-2's states are too large for its few digits."""
    if is_bf16(precision, device):
        for layer in (layer for layer in module.modules() if isinstance(layer, LINEAR)):
            layer.bfloat16().register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())
            layer.register_forward_hook(lambda _, __, output: output.float())


def linear_layer(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    """A frozen one, from its `weight` [outputs, inputs]."""
    layer = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        layer.bias = nn.Parameter(bias, requires_grad=False)
    return layer


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Names the cause and the remedy of whatever goes wrong in reading the folder."""
    downloaded = next((up for up in folder.parents if up.name.startswith("models--")), None)
    remedy = f"Delete {downloaded}, and run the command again." if downloaded else "Copy it again."
    if missing := [name for name in NEEDED if not (folder / name).is_file()]:
        raise UserError(f"The model in {folder} lacks {', '.join(missing)}.\n{remedy}")
    try:
        yield
    except (KeyError, OSError, ValueError, SafetensorError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}).\n{remedy}") from None
    except torch.OutOfMemoryError:
        raise out_of_memory() from None


def lacking(folder: Path, weights: str) -> UserError:
    return UserError(
        f"The model in {folder} was made for another job: it lacks the weights {weights}.\n"
        "Choose another under `models` in params.yaml."
    )


def read_config(folder: Path) -> dict[str, Any]:
    with opening(folder):
        return json.loads((folder / CONFIG).read_bytes())


def require_family(folder: Path, families: Sequence[str]) -> None:
    if (found := read_config(folder).get("model_type") or "nameless") not in families:
        raise UserError(
            f"The model in {folder} is a {found} model where a {' or '.join(families)} model "
            "is needed.\nChoose another in params.yaml."
        )


def write_weights(weights: Mapping[str, Tensor], folder: Path) -> None:
    """The folder must hold its config already."""
    own = {name: weight.detach().contiguous().cpu() for name, weight in weights.items()}
    with replacing(folder / WEIGHTS) as partial:
        save_file(own, partial, metadata={"format": "pt"})
        shutil.copymode(folder / CONFIG, partial)  # safetensors lets only the owner read.
