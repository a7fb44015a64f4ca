"""Puts a model folder's writers together."""

from dataclasses import replace
from pathlib import Path

from tgls.errors import UserError
from tgls.guards.critic import CriticGuard, check_threshold
from tgls.models.draft import Drafter
from tgls.models.seq2seq import Seq2Seq
from tgls.settings import GuardsParams, Precision, Wording
from tgls.store.manifest import CRITIC, GENERATOR, Manifest, remedy_for
from tgls.tasks.choosing import recipe_of
from tgls.tasks.recipe import Recipe
from tgls.writing.tidying import Tidying
from tgls.writing.writer import Writer


def load_writers(
    folder: Path,
    manifest: Manifest,
    device: str | None,
    precision: Precision | None,
    threshold: float | None,
) -> dict[Wording, Writer]:
    """One for each wording that the model has. They share its generator and its critic."""
    recipe = recipe_of(manifest, folder)
    critic = load_critic(folder, manifest.task, recipe, threshold)
    generator = _load_generator(folder, manifest, recipe, device, precision)
    return {
        wording: Writer(
            generator,
            attempts,
            critic,
            manifest.likelihood,
            replace(recipe, wording=wording),
            manifest.slight_changes,
        )
        for wording, attempts in manifest.attempts.items()
    }


def load_critic(root: Path, task: str, recipe: Recipe, threshold: float | None) -> CriticGuard:
    """`root` is the folder of the settings. A `threshold` overrides theirs."""
    check_threshold(threshold)
    guards = recipe.settings
    if guards.critic is None or recipe.plugins.changes_meaning:
        if threshold is not None:
            raise UserError("There is no critic here to set a threshold for.\nLeave it out.")
        return CriticGuard(None, 0)
    from tgls.models.critic import Critic

    folder, least = _find_critic(root, task, guards.critic, guards)
    try:
        return CriticGuard(Critic(folder), least if threshold is None else threshold)
    except Exception as error:  # ONNX Runtime's errors and the tokenizer's share no other class.
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"The critic in {folder} cannot be loaded: {cause}\n{remedy_for(folder)}"
        ) from None


def _find_critic(root: Path, task: str, critic: str, guards: GuardsParams) -> tuple[Path, float]:
    """Its folder and its threshold. An older model, or params.yaml, may use the starter's."""
    if critic == CRITIC and guards.threshold is not None:
        return root / CRITIC, guards.threshold
    from tgls.store.starter import critic_folder, threshold_of

    return critic_folder(critic, root), threshold_of(task, guards)


def _load_generator(
    folder: Path,
    manifest: Manifest,
    recipe: Recipe,
    device: str | None,
    precision: Precision | None,
) -> Drafter:
    if manifest.generator == "seq2seq":
        return Seq2Seq(folder / GENERATOR, device, precision or manifest.precision)
    from tgls.writing.causal_drafter import CausalDrafter, load_causal_generator

    generator = load_causal_generator(folder, manifest, device, precision)
    return Tidying(CausalDrafter(generator, manifest, recipe), recipe)
