"""The files of a pretrained model, and what to tell the user when they cannot be used."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from tgls.errors import UserError
from tgls.models.device import out_of_memory
from tgls.models.file_names import CONFIG, NEEDED, WEIGHTS
from tgls.runtime.files import replacing


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Names the cause and the remedy of whatever goes wrong in reading the folder."""
    downloaded = next((up for up in folder.parents if up.name.startswith("models--")), None)
    remedy = f"Delete {downloaded}, and run the command again." if downloaded else "Copy it again."
    if missing := [name for name in NEEDED if not (folder / name).is_file()]:
        raise UserError(f"The model in {folder} lacks {', '.join(missing)}.\n{remedy}")
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}).\n{remedy}") from None
    except torch.OutOfMemoryError:
        raise out_of_memory() from None


def lacking(folder: Path, weights: str) -> UserError:
    return UserError(
        f"The model in {folder} was made for another job: it lacks the weights {weights}.\n"
        "Choose another under `models` in params.yaml."
    )


def read_config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / CONFIG).read_bytes())


def family_of(folder: Path) -> str | None:
    with opening(folder):
        return read_config(folder).get("model_type")


def write_weights(weights: Mapping[str, torch.Tensor], folder: Path) -> None:
    """The folder must hold its config already."""
    own = {name: weight.detach().contiguous().cpu() for name, weight in weights.items()}
    with replacing(folder / WEIGHTS) as partial:
        save_file(own, partial, metadata={"format": "pt"})
        shutil.copymode(folder / CONFIG, partial)  # safetensors lets only the owner read.
