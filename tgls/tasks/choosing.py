"""The one place where a task's name becomes its recipe."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.plugins import load_plugins
from tgls.store.manifest import Manifest
from tgls.store.word_lists import read_synonyms, read_vocabulary
from tgls.tasks.recipe import Recipe

if TYPE_CHECKING:
    from tgls.config import Params


def recipe_of(settings: "Params | Manifest", folder: Path | None = None) -> Recipe:
    """With the word lists in `folder`, which is a model's or the one that `mine` writes."""
    plugins = load_plugins(settings.task, settings.plugins)
    recipe = Recipe(settings.guards, plugins=plugins, wording=settings.wording)
    if settings.task == "formality":
        from tgls.store.mined import read_style
        from tgls.tasks.formality.recipe import FormalRecipe  # Paraphrasing needs no such rules.

        recipe = FormalRecipe.like(recipe, *(read_style(folder) if folder else ({}, [])))
    if folder is None:
        return recipe
    return replace(recipe, synonyms=read_synonyms(folder), vocabulary=read_vocabulary(folder))
