"""The deliverable: safetensors and JSON that hold all a rewriter needs, and no code."""

import shutil
from pathlib import Path

from safetensors.torch import load_file, save_file

from tgls.config import Params
from tgls.manifest import (
    ENCODER,
    ENTAILMENT,
    FLUENCY,
    GENERATOR,
    JUDGE,
    STYLE,
    Manifest,
    write_manifest,
)
from tgls.search.free.vocabulary import Vocabulary
from tgls.stored import CHOICES_FILE, SPELLINGS_FILE, SYNONYMS_FILE, write_vocabulary


def write_model_folder(
    folder: Path, params: Params, lm: Path, entailment: Path | None, mined: Path
) -> None:
    """Writes everything but the generator and the manifest."""
    folder.mkdir(parents=True)
    for name in (SPELLINGS_FILE, CHOICES_FILE) if params.formality else (SYNONYMS_FILE,):
        shutil.copyfile(mined / name, folder / name)
    _copy_at_half_size(lm / "causal", folder / FLUENCY)
    if params.formality:
        _copy_at_half_size(lm / "masked", folder / STYLE)
    if entailment:
        _copy_at_half_size(entailment, folder / ENTAILMENT)


def add_free_wording(folder: Path, encoder: Path, judge: Path, vocabulary: Vocabulary) -> None:
    _copy_at_half_size(encoder, folder / ENCODER)
    _copy_at_half_size(judge, folder / JUDGE)
    write_vocabulary(folder, vocabulary)


def replace_generator(folder: Path, generator: Path, params: Params) -> None:
    """After this the folder is whole."""
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    _copy_at_half_size(generator, folder / GENERATOR)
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


def _copy_at_half_size(model: Path, to: Path) -> None:
    to.mkdir()
    for path in model.glob("*.json"):
        shutil.copyfile(path, to / path.name)
    weights = load_file(model / "model.safetensors")
    halved = {name: w.half() if w.is_floating_point() else w for name, w in weights.items()}
    save_file(halved, to / "model.safetensors", metadata={"format": "pt"})
