"""Copies a model into a folder of today's format, which holds all that it needs and no more."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors.numpy import load_file, save_file

from tgls.errors import UserError
from tgls.migrations.weights import weight_folders
from tgls.models.file_names import CONFIG, RANKING_FILE, RANKING_FORMAT, TOKENIZER, WEIGHTS
from tgls.models.tokenizer import read_tokenizer
from tgls.runtime.files import read_document, write_json
from tgls.store import mined
from tgls.store.manifest import GENERATOR, check_files, read_manifest, write_manifest
from tgls.store.starter import copy_critic, critic_folder, packed
from tgls.text.ordinary import is_calendar_name, is_ordinary, ordinary_stems
from tgls.text.vocabulary import public_words


def upgrade_model(model: Path, out: Path) -> None:
    """`out` appears only when it is whole. The `model` is left as it is."""
    manifest = read_manifest(model)
    check_files(model, manifest)
    if out.exists() or out.resolve().is_relative_to(model.resolve()):
        raise UserError(f"{out} exists already, or is inside the model.\nGive -o a new folder.")
    critic = manifest.guards.critic and critic_folder(manifest.guards.critic, model)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
            folder = Path(scratch, "model")
            if manifest.generator == "causal":
                _copy_network(model / GENERATOR, folder / GENERATOR)
                _copy_ranking(model / GENERATOR, folder / GENERATOR, manifest.vocabulary)
            else:
                shutil.copytree(model / GENERATOR, folder / GENERATOR)
            _copy_word_lists(model, folder)
            if critic:
                copy_critic(critic, folder)
                guards = packed(manifest.task, manifest.guards)
                manifest = manifest.model_copy(update={"guards": guards})
            write_manifest(folder, manifest)
            folder.rename(out)
    except OSError as error:
        raise UserError(
            f"Cannot write {out}: {error.strerror or error}.\nGive -o another place."
        ) from None


def _copy_network(network: Path, to: Path) -> None:
    config = json.loads((network / CONFIG).read_bytes())
    weights: dict[str, Any] = {}
    for folder in weight_folders(network, config):
        weights |= load_file(folder / WEIGHTS)
    write_json(to / CONFIG, config)
    shutil.copyfile(network / TOKENIZER, to / TOKENIZER)
    save_file(weights, to / WEIGHTS, {"format": "pt"})
    shutil.copymode(to / CONFIG, to / WEIGHTS)  # safetensors lets only the owner read.


def _copy_ranking(network: Path, to: Path, count: int | None) -> None:
    """Only the tokens of ordinary words and marks, in the order of their ids."""
    ranking = read_document(network / RANKING_FILE, RANKING_FORMAT)
    decode = read_tokenizer(network).decode
    tokens = (token for token in ranking["tokens"][:count] if any(public_words(decode([token]))))
    write_json(to / RANKING_FILE, ranking | {"tokens": sorted(tokens)})


def _copy_word_lists(model: Path, folder: Path) -> None:
    """Without the rare words, which may be customers' names."""

    def ordinary(stems: Iterable[str]) -> list[str]:
        return [stem for stem in stems if stem in ordinary_stems()]

    if (vocabulary := mined.read_vocabulary(model)) is not None:
        mined.write_vocabulary(folder, frozenset(ordinary(vocabulary)))
    if (model / mined.SYNONYMS_FILE).exists():
        synonyms = mined.read_synonyms(model)
        mined.write_synonyms(
            folder, {stem: ordinary(synonyms[stem]) for stem in ordinary(synonyms)}
        )
    if (model / mined.SPELLINGS_FILE).exists():
        spellings, learned = mined.read_style(model)
        choices: dict[str, list[str]] = {}
        for old, new in learned:
            if all(map(is_ordinary, new.split())):
                choices.setdefault(old, []).append(new)
        public = {k: w for k, w in spellings.items() if is_ordinary(k) or is_calendar_name(k)}
        mined.write_style(folder, public, choices)
