"""The deliverable: weights and JSON that hold all a rewriter needs, and no code."""

import shutil
from pathlib import Path

import torch

from tgls.config import Params, Wording
from tgls.models.file_names import RANKING_FILE
from tgls.models.networks import load_network
from tgls.models.starter.settings import LIKELIHOOD
from tgls.store.manifest import CRITIC, GENERATOR, Attempt, Manifest, write_manifest
from tgls.store.mined import read_vocabulary, write_vocabulary
from tgls.store.prepared import read_pairs
from tgls.store.starter import copy_critic, critic_folder, packed
from tgls.text.feedback import Bans
from tgls.text.vocabulary import taught_stems

FIRST_BEAMS = 4  # Most sentences need no more.


def start_model_folder(folder: Path, mined: Path, pairs: Path, critic: str | None) -> None:
    """Replaces the folder with one that holds what all tasks share, but for the generator."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if critic:
        copy_critic(critic_folder(critic), folder)
    if (vocabulary := read_vocabulary(mined)) is not None:
        write_vocabulary(folder, vocabulary | taught_stems(read_pairs(pairs)))


def replace_generator(folder: Path, generator: Path, params: Params, bans: Bans) -> None:
    """After this the folder is whole."""
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    network = load_network(generator, torch.device("cpu"))
    network.save_for_inference(folder / GENERATOR, params.precision.inference)
    shutil.copyfile(generator / RANKING_FILE, folder / GENERATOR / RANKING_FILE)
    has_critic, beams = (folder / CRITIC).is_dir(), params.decoding.beams
    widths = sorted({min(FIRST_BEAMS, beams), beams}) if has_critic else [beams]
    wordings: list[Wording] = ["free", "close"] if params.freedom else ["close"]
    unjudged = params.guards.model_copy(update={"critic": None})
    manifest = Manifest(
        task=params.task,
        precision=params.precision.inference,
        generator="causal",
        vocabulary=params.decoding.vocabulary,
        attempts={w: tuple(Attempt(prompt=w, beams=width) for width in widths) for w in wordings},
        likelihood=LIKELIHOOD,
        guards=packed(params.task, params.guards) if has_critic else unjudged,
        bans={key: tuple(own) for key, own in bans.items()},
        plugins=params.plugins,
    )
    write_manifest(folder, manifest)
