"""The starter as a model folder, which is put together once in the cache."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tgls.errors import UserError
from tgls.models.starter import build, settings
from tgls.runtime.cache import made_once
from tgls.runtime.environment import cache_root
from tgls.runtime.files import digest
from tgls.settings import STARTER, GuardsParams, Wording, built_in
from tgls.store.manifest import CRITIC, GENERATOR, Attempt, Manifest, write_manifest

_PARTS: dict[settings.Part, str] = {"generator": GENERATOR, "critic": CRITIC}


def starter_folder(task: str) -> Path:
    """New adapters or settings give a new folder."""
    if task not in settings.ATTEMPTS:
        known = " or ".join(f"{STARTER}:{name}" for name in settings.ATTEMPTS)
        raise UserError(f'There is no model "{STARTER}:{task}".\nChoose {known}.')
    manifest = seq2seq_manifest(task, "free", packed(task, GuardsParams()))
    key = digest([manifest.model_dump(mode="json"), list(map(build.build_name, _PARTS))])
    return made_once(cache_root() / STARTER / f"{task}-{key}", partial(_fill, manifest))


def seq2seq_manifest(
    task: str, wording: Wording, guards: GuardsParams, beams: Sequence[int] | None = None
) -> Manifest:
    """The starter's, or that of a model that is trained from it.

    `beams` take the place of the attempts' own. A single count leaves out the second attempt.
    """
    attempts = attempts_of(task)
    if beams:
        own = zip(attempts[wording], beams, strict=False)
        attempts[wording] = tuple(Attempt(prompt=one.prompt, beams=count) for one, count in own)
    return Manifest(
        task=task,
        precision="int8",
        generator="seq2seq",
        attempts=attempts if wording == "free" else {"close": attempts["close"]},
        likelihood=settings.LIKELIHOOD,
        slight_changes=False,  # They would add faults, and no rewrite worth having.
        guards=guards,
    )


def attempts_of(task: str) -> dict[Wording, tuple[Attempt, ...]]:
    by_wording = settings.ATTEMPTS[built_in(task)].items()
    return {wording: tuple(Attempt(**one) for one in own) for wording, own in by_wording}


def critic_folder(critic: str, root: Path = Path()) -> Path:
    """The folder that `guards.critic` names, in settings that lie in `root`."""
    folder = build.built("critic") if critic == STARTER else root / critic
    if not (folder / "model.onnx").is_file():
        raise UserError(
            f"{folder} holds no critic.\n"
            f"Set guards.critic to {STARTER}, or to the folder `{CRITIC}` of a model."
        )
    return folder


def copy_critic(critic: Path, model: Path) -> None:
    """The copy takes the model's permissions, and not those of a private cache."""
    (model / CRITIC).mkdir()
    for file in critic.iterdir():
        shutil.copyfile(file, model / CRITIC / file.name)


def critic_digest(critic: str) -> str:
    """Changes when the critic does. It builds nothing."""
    if critic == STARTER:
        return build.build_name("critic")
    return digest(None, [critic_folder(critic)])


def threshold_of(task: str, guards: GuardsParams) -> float:
    return settings.THRESHOLDS[built_in(task)] if guards.threshold is None else guards.threshold


def packed(task: str, guards: GuardsParams) -> GuardsParams:
    """The guards as a folder with its own critic stores them."""
    return guards.model_copy(update={"critic": CRITIC, "threshold": threshold_of(task, guards)})


def _fill(manifest: Manifest, folder: Path) -> None:
    for part, name in _PARTS.items():
        shutil.copytree(build.built(part), folder / name, copy_function=_link_or_copy)
    write_manifest(folder, manifest)


def _link_or_copy(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)
