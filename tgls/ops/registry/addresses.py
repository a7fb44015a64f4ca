"""Finds the folder for the MODEL that a command or `tgls.load` is given."""

import os
from pathlib import Path


def find_model(model: str | os.PathLike[str]) -> Path:
    """The folder itself, or a local copy of a registry address."""
    if not os.fspath(model).startswith("models:/"):
        return Path(model)
    from tgls.ops.registry.fetch import fetch  # Only this needs MLflow.

    return fetch(os.fspath(model))
