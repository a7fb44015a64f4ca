"""Word lists. A long one is data, in the word_lists.toml of the package that uses it."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def word_set(words: str) -> frozenset[str]:
    """The space-separated words, as a set."""
    return frozenset(words.split())


def word_classes(classes: str) -> dict[str, str]:
    """Map each word of the comma-separated classes to the first word of its class."""
    groups = [group.split() for group in classes.split(",")]
    return {word: group[0] for group in groups for word in group}


def listed(module: str, name: str) -> frozenset[str]:
    return word_set(_list(module, name))


def listed_phrases(module: str, name: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in _list(module, name).split(","))


def listed_classes(module: str, name: str) -> dict[str, str]:
    return word_classes(_list(module, name))


def _list(module: str, name: str) -> str:
    package, _, section = module.rpartition(".")
    return read_table(package, "word_lists.toml")[section][name]


@cache
def read_table(package: str, file: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / file).read_text(encoding="utf-8"))
