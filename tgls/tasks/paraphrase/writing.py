"""Paraphrasing adds its synonyms to a model folder, and needs no writer of its own."""

import shutil
from pathlib import Path

import torch

from tgls.config import Params, Precision, Wording
from tgls.search.recipe import Recipe
from tgls.store.manifest import Manifest
from tgls.store.mined import SYNONYMS_FILE
from tgls.tasks.free_writer import load_free_writer, pack_free
from tgls.tasks.writer import CloseWriter, Writer, load_models


def pack(folder: Path, lm: Path, mined: Path, pairs: Path, params: Params) -> None:
    shutil.copy(mined / SYNONYMS_FILE, folder)
    pack_free(folder, lm, mined, pairs, params)


def load_writers(
    folder: Path, manifest: Manifest, recipe: Recipe, device: torch.device, precision: Precision
) -> dict[Wording, Writer]:
    models = load_models(folder, manifest, recipe, device, precision)
    close = CloseWriter(models, recipe.close(), manifest)
    if manifest.free is None:
        return {"close": close}
    free = load_free_writer(folder, manifest, recipe, models, close, device, precision)
    return {"close": close, "free": free}
