"""Reads users' YAML. A few lines of aliases can stand for more text than the memory holds."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import yaml

MAX_ALIASED_CHARACTERS = 1_000_000
TOO_MANY_ALIASES = (
    f"its aliases, such as *name, stand for more than {MAX_ALIASED_CHARACTERS:,} characters"
)


def safe_load(text: str | bytes) -> Any:
    """As `yaml.safe_load`, but too many aliases are a `yaml.YAMLError` too."""
    node = yaml.compose(text, yaml.SafeLoader)
    if node is None:
        return None
    if has_too_many_aliases([node], len(text)):
        raise yaml.YAMLError(f"  {TOO_MANY_ALIASES}. Write out the values that you need.")
    return yaml.SafeLoader("").construct_document(node)


def has_too_many_aliases(documents: Iterable[Any], characters: int) -> bool:
    """Takes the nodes that PyYAML or ruamel.yaml composed from a text of so many characters."""

    @cache
    def size(part: Any) -> int:
        if isinstance(part, tuple):  # a key and its value
            return sum(map(size, part))
        return 1 + (len(part.value) if isinstance(part.value, str) else sum(map(size, part.value)))

    try:
        return sum(map(size, documents)) > characters + MAX_ALIASED_CHARACTERS
    except RecursionError:  # An alias inside its own anchor never ends.
        return True
