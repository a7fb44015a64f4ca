"""The deliverable: weights and JSON that hold all a rewriter needs, and no code."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.config import Params
from tgls.models.export import export_causal_generator
from tgls.models.starter.settings import LIKELIHOOD
from tgls.runtime.files import write_json
from tgls.settings import STARTER
from tgls.store.generators import SERVING, first_generator
from tgls.store.manifest import (
    CRITIC,
    GENERATOR,
    MANIFEST_FILE,
    Attempt,
    Manifest,
    read_manifest,
    write_manifest,
)
from tgls.store.mined import CHOICES_FILE, SPELLINGS_FILE
from tgls.store.prepared import read_pairs
from tgls.store.starter import copy_critic, critic_folder, packed, seq2seq_manifest
from tgls.store.word_lists import write_vocabulary
from tgls.text.feedback import Bans
from tgls.text.ordinary import allowed_stems


def start_model_folder(
    folder: Path, mined: Path, pairs: Path, critic: Path | None, params: Params
) -> None:
    """Replaces the folder with one that lacks only its generator and its manifest."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if critic:
        copy_critic(critic, folder)
    if params.wording == "free":
        write_vocabulary(folder, allowed_stems(read_pairs(pairs)))
    if params.task == "formality":
        for name in (SPELLINGS_FILE, CHOICES_FILE):
            shutil.copyfile(mined / name, folder / name)


def replace_generator(folder: Path, generator: Path, params: Params, bans: Bans) -> None:
    """After this the folder is whole."""
    shutil.rmtree(folder / GENERATOR, ignore_errors=True)
    guards = params.guards.model_copy(update={"critic": None})
    if (folder / CRITIC).is_dir():
        guards = packed(params.task, params.guards)
    if params.paper:
        export_causal_generator(generator, folder / GENERATOR, params.models.vocabulary)
        manifest = Manifest(
            task=params.task,
            precision=params.precision.inference,
            generator="causal",
            vocabulary=params.models.vocabulary,
            attempts={"close": (Attempt(prompt="close", beams=params.paper.beams),)},
            likelihood=LIKELIHOOD,
            guards=guards,
        )
    else:
        shutil.copytree(generator / SERVING, folder / GENERATOR, copy_function=shutil.copyfile)
        manifest = seq2seq_manifest(params.task, params.wording, guards, params.beams)
    own = {"bans": {key: tuple(texts) for key, texts in bans.items()}, "plugins": params.plugins}
    write_manifest(folder, manifest.model_copy(update=own))


@contextmanager
def untrained(model: Path, params: Params) -> Iterator[Path]:
    """The model with the generator and the critic that training started from, and its own rules."""
    manifest = read_manifest(model).model_copy(update={"files": {}})
    parts = {part.name: part for part in model.resolve().iterdir() if part.name != MANIFEST_FILE}
    parts[GENERATOR] = first_generator(params)
    if CRITIC in parts and params.guards.critic == STARTER:  # No other critic is trained.
        parts[CRITIC] = critic_folder(STARTER)
    with TemporaryDirectory(prefix="tgls-starter-") as name:
        for part, target in parts.items():
            Path(name, part).symlink_to(target)
        write_json(Path(name, MANIFEST_FILE), manifest.model_dump(mode="json"))
        yield Path(name)
