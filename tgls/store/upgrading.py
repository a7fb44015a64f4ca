"""Copies a model into a folder of today's format, which holds all that it needs and no more."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.errors import UserError
from tgls.models.file_names import WEIGHTS
from tgls.runtime.extras import require_build
from tgls.store import mined, word_lists
from tgls.store.manifest import GENERATOR, Manifest, check_files, read_manifest, write_manifest
from tgls.store.starter import copy_critic, critic_folder, packed
from tgls.text.ordinary import is_calendar_name, is_ordinary, ordinary_stems


def upgrade_model(model: Path, out: Path) -> None:
    """`out` appears only when it is whole. The `model` is left as it is."""
    manifest = read_manifest(model)
    check_files(model, manifest)
    if out.exists() or out.resolve().is_relative_to(model.resolve()):
        raise UserError(f"{out} exists already, or is inside the model.\nGive -o a new folder.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
            folder = Path(scratch, "model")
            if needs_converting(model):
                convert_generator(model, manifest, folder / GENERATOR)
            else:
                shutil.copytree(model / GENERATOR, folder / GENERATOR)
            _copy_word_lists(model, folder)
            if critic := manifest.guards.critic:
                copy_critic(critic_folder(critic, model), folder)
                guards = packed(manifest.task, manifest.guards)
                manifest = manifest.model_copy(update={"guards": guards})
            write_manifest(folder, manifest)
            folder.rename(out)
    except OSError as error:
        raise UserError(
            f"Cannot write {out}: {error.strerror or error}.\nGive -o another place."
        ) from None


def needs_converting(model: Path) -> bool:
    """Whether its generator is stored as training left it, and not for CTranslate2."""
    return (model / GENERATOR / WEIGHTS).exists()


def convert_generator(model: Path, manifest: Manifest, out: Path) -> None:
    elsewhere = "Or run `tgls upgrade MODEL -o DIR` on a machine that has it, and use DIR here."
    require_build(f"Converting the older model in {model}", elsewhere)
    from tgls.models.export import export_causal_generator

    export_causal_generator(model / GENERATOR, out, manifest.vocabulary)


def _copy_word_lists(model: Path, folder: Path) -> None:
    """Without the rare words, which may be customers' names."""

    def ordinary(stems: Iterable[str]) -> list[str]:
        return [stem for stem in stems if stem in ordinary_stems()]

    if (vocabulary := word_lists.read_vocabulary(model)) is not None:
        word_lists.write_vocabulary(folder, frozenset(ordinary(vocabulary)))
    if (model / word_lists.SYNONYMS_FILE).exists():
        synonyms = word_lists.read_synonyms(model)
        word_lists.write_synonyms(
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
