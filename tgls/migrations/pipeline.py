"""dvc.yaml, from an earlier pipeline version to today's."""

from collections.abc import MutableMapping
from typing import Any

Document = MutableMapping[str, Any]


def migrate_pipeline(old: Document, todays: Document) -> Document:
    """Today's stages take the place of ours. The user's own stages and sections stay."""
    for entry in old.get("vars", ()):  # a file's name, or some variables
        if isinstance(entry, MutableMapping):
            entry.pop("pipeline_version", None)
        if entry:
            todays["vars"].append(entry)
    for name, stage in old.get("stages", {}).items():
        todays["stages"].setdefault(name, stage)
    for name, section in old.items():
        todays.setdefault(name, section)
    return todays
