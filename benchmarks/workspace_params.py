"""Sets a workspace's parameters for a trial."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml


def change_params(path: Path, changes: Mapping[str, Any]) -> None:
    """The keys are dotted, as in search_sa.steps."""
    params = yaml.safe_load(path.read_bytes())
    for key, value in changes.items():
        *sections, name = key.split(".")
        reduce(lambda section, own: section.setdefault(own, {}), sections, params)[name] = value
    path.write_text(yaml.safe_dump(params, sort_keys=False), encoding="utf-8")
