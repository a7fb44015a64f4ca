"""Sets a workspace's parameters for a trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml


def change_params(path: Path, changes: Mapping[str, Any]) -> None:
    """The keys are dotted, as in search_sa.steps. A section that is missing or null is made."""
    params = yaml.safe_load(path.read_bytes())
    for key, value in changes.items():
        *sections, name = key.split(".")
        section = params
        for own in sections:
            section[own] = section.get(own) or {}
            section = section[own]
        section[name] = value
    path.write_text(yaml.safe_dump(params, sort_keys=False), encoding="utf-8")
