"""dvc.yaml, from pipeline version 1 to version 2."""

from collections.abc import MutableMapping
from typing import Any

Document = MutableMapping[str, Any]


def migrate_pipeline(old: Document, todays: Document) -> Document:
    """Today's stages take the place of ours. The user's own stages and sections stay."""
    variables = [v for v in old.get("vars", ()) if "pipeline_version" not in v]
    todays["vars"] += variables
    for name, stage in old.get("stages", {}).items():
        todays["stages"].setdefault(name, stage)
    for name, section in old.items():
        todays.setdefault(name, section)
    return todays
