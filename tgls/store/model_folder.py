"""The deliverable: safetensors and JSON that hold all a rewriter needs, and no code."""

import shutil
from pathlib import Path

import torch

from tgls.config import Params
from tgls.models.causal import RANKING_FILE
from tgls.models.networks import load_network
from tgls.store.manifest import (
    ENTAILMENT,
    FLUENCY,
    GENERATOR,
    Manifest,
    write_manifest,
)
from tgls.text.feedback import Bans


def start_model_folder(folder: Path, lm: Path, entailment: Path | None, params: Params) -> None:
    """Replaces the folder with one that holds what all tasks share, but for the generator."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    add_model(lm / "causal", folder / FLUENCY, params)
    if entailment:
        add_model(entailment, folder / ENTAILMENT, params)


def replace_generator(folder: Path, generator: Path, params: Params, bans: Bans) -> None:
    """After this the folder is whole."""
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    add_model(generator, folder / GENERATOR, params, FLUENCY)  # No training changes embeddings.
    free = params.freedom
    manifest = Manifest(
        task=params.task,
        precision=params.precision.inference,
        decoding=params.decoding,
        ranking=params.ranking,
        guards=params.guards,
        free=free.served.objective if free else None,
        tries=free.serving.beams if free and free.serving else (),
        bans={key: tuple(own) for key, own in bans.items()},
        formality=params.formality,
        plugins=params.plugins,
    )
    write_manifest(folder, manifest)


def add_model(model: Path, to: Path, params: Params, lender: str = "") -> None:
    network = load_network(model, torch.device("cpu"))
    network.save_for_inference(to, params.precision.inference, lender)
    if (model / RANKING_FILE).exists():
        shutil.copyfile(model / RANKING_FILE, to / RANKING_FILE)
