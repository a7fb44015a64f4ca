"""Paraphrasing's recipe, and the user's pairs that it would never let through."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tgls.config import Params
from tgls.plugins import load_plugins
from tgls.search.recipe import Recipe
from tgls.store.manifest import Manifest
from tgls.store.mined import SYNONYMS_FILE, read_synonyms, read_vocabulary
from tgls.text.pair import Example, Pair
from tgls.text.sentences import sentences_of
from tgls.text.vocabulary import shared_vocabulary, taught_stems

FILES: Sequence[str] = (SYNONYMS_FILE,)


def read_recipe(folder: Path, settings: Params | Manifest) -> Recipe:
    plugins = load_plugins(settings.task, settings.plugins)
    synonyms, vocabulary = read_synonyms(folder), read_vocabulary(folder)
    return Recipe(settings.guards, synonyms, plugins, settings.wording, vocabulary)


def plain_recipe(params: Params) -> Recipe:
    return Recipe(params.guards, plugins=load_plugins(params.task, params.plugins))


def obstacles(
    examples: Sequence[Example], corpus: Sequence[str], params: Params
) -> dict[Pair, list[str]]:
    """For each pair that has any, the guards that refuse it, or else what is wrong with it."""
    vocabulary = None
    if free := params.freedom:
        vocabulary = shared_vocabulary(corpus, free.mine.min_uses) | taught_stems(examples)
    recipe = replace(plain_recipe(params), wording=params.wording, vocabulary=vocabulary)
    guards, found = recipe.own_guards(), {}
    for pair in (Pair(source, text) for source, own in examples for text in own):
        if len(sentences_of(pair.source)) > 1:
            found[pair] = ["several sentences"]
        elif recipe.is_copy(*pair):
            found[pair] = ["a copy"]
        elif refusals := [guard.name for guard in guards if not guard.allows([pair])[0]]:
            found[pair] = list(dict.fromkeys(refusals))
    return found
