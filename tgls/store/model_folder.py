"""The deliverable: safetensors and JSON that hold all a rewriter needs, and no code."""

import shutil
from pathlib import Path

from safetensors.torch import load_file, save_file

from tgls.config import Params
from tgls.store.manifest import (
    ENTAILMENT,
    FLUENCY,
    GENERATOR,
    Manifest,
    write_manifest,
)


def start_model_folder(folder: Path, lm: Path, entailment: Path | None) -> None:
    """Replaces the folder with one that holds what all tasks share, but for the generator."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    copy_at_half_size(lm / "causal", folder / FLUENCY)
    if entailment:
        copy_at_half_size(entailment, folder / ENTAILMENT)


def replace_generator(folder: Path, generator: Path, params: Params) -> None:
    """After this the folder is whole."""
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    copy_at_half_size(generator, folder / GENERATOR)
    manifest = Manifest(
        task=params.task,
        precision=params.precision.inference,
        decoding=params.decoding,
        ranking=params.ranking,
        guards=params.guards,
        free=params.freedom.objective if params.freedom else None,
        formality=params.formality,
        plugins=params.plugins,
    )
    write_manifest(folder, manifest)


def copy_at_half_size(model: Path, to: Path) -> None:
    to.mkdir()
    for path in model.glob("*.json"):
        shutil.copyfile(path, to / path.name)
    weights = load_file(model / "model.safetensors")
    halved = {name: w.half() if w.is_floating_point() else w for name, w in weights.items()}
    save_file(halved, to / "model.safetensors", metadata={"format": "pt"})
