"""The deliverable: safetensors and JSON that hold all a rewriter needs, and no code."""

import shutil
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from safetensors.torch import load_file, save_file

from tgls.config import BeamParams, GuardsParams, Precision, RankingParams, Section, describe
from tgls.errors import UserError
from tgls.files import read_document, write_json
from tgls.stored import SYNONYMS_FILE

MANIFEST_FILE = "tgls.json"
GENERATOR, FLUENCY, ENTAILMENT = "generator", "fluency", "entailment"


class Manifest(Section):
    format: Literal["tgls-model"] = "tgls-model"
    version: Literal[1] = 1
    precision: Precision
    decoding: BeamParams
    ranking: RankingParams
    guards: GuardsParams


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        problem = f"it has no {MANIFEST_FILE}" if folder.exists() else "it does not exist"
        raise UserError(
            f"{folder} is not a TGLS model: {problem}.\n"
            "Give the folder artifacts/model that `tgls run` or `dvc repro` makes."
        )
    try:
        return Manifest.model_validate(read_document(path, "tgls-model"))
    except ValidationError as error:
        raise UserError(f"{path} is damaged:\n{describe(error)}\nCopy the model again.") from None


def write_model_folder(
    folder: Path, manifest: Manifest, fluency: Path, entailment: Path | None, mined: Path
) -> None:
    """Writes everything but the generator."""
    write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json"))
    shutil.copyfile(mined / SYNONYMS_FILE, folder / SYNONYMS_FILE)
    _copy_at_half_size(fluency, folder / FLUENCY)
    if entailment:
        _copy_at_half_size(entailment, folder / ENTAILMENT)


def replace_generator(folder: Path, generator: Path) -> None:
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    _copy_at_half_size(generator, folder / GENERATOR)


def _copy_at_half_size(model: Path, to: Path) -> None:
    to.mkdir()
    for path in model.glob("*.json"):
        shutil.copyfile(path, to / path.name)
    weights = load_file(model / "model.safetensors")
    halved = {name: w.half() if w.is_floating_point() else w for name, w in weights.items()}
    save_file(halved, to / "model.safetensors", metadata={"format": "pt"})
