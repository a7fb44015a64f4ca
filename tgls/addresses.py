"""Finds the folder for the MODEL that a command or `tgls.load` is given."""

import os
from pathlib import Path

from tgls.settings import STARTER


def find_model(model: str | os.PathLike[str]) -> Path:
    """The folder itself, the starter's, or a local copy of a registry address."""
    name = os.fspath(model)
    if is_starter(name):
        from tgls.store.starter import starter_folder  # Only this builds a model.

        return starter_folder(name.partition(":")[2])
    if not name.startswith("models:/"):
        return Path(model)
    from tgls.ops.registry.fetch import fetch  # Only this needs MLflow.

    return fetch(name)


def is_starter(model: str) -> bool:
    return model.startswith(f"{STARTER}:")
