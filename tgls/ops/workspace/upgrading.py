"""Brings a workspace's params.yaml and dvc.yaml to today's formats. It changes no other file."""

import shutil
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from tgls.config import FORMAT_VERSION, Params, load_params
from tgls.migrations.comments import Headings, put_headings, take_headings
from tgls.migrations.params import RETUNED, migrate_params
from tgls.migrations.pipeline import migrate_pipeline
from tgls.ops.workspace import git
from tgls.ops.workspace.root import LOCAL, PIPELINE_VERSION, locked, pipeline_version
from tgls.ops.workspace.template import shipped
from tgls.profiles import dump_with_comments
from tgls.runtime.files import write_text

BEFORE = LOCAL / "before-upgrade"


class Upgrade(NamedTuple):
    files: list[str]  # changed and committed
    retuned: dict[str, tuple[Any, Any]]  # each setting's old value and its new one


def upgrade_workspace(root: Path) -> Upgrade:
    """`BEFORE` keeps each file as it was."""
    params = load_params(root / "params.yaml")  # A mistake in it is named before anything changes.
    with locked(root):
        texts, retuned = {}, {}
        settings, headings = _read(root / "params.yaml")
        if settings["version"] < FORMAT_VERSION:
            retuned = _retuned(settings, params)
            migrate_params(settings)
            texts["params.yaml"] = put_headings(dump_with_comments(settings), headings)
        if pipeline_version(root) < PIPELINE_VERSION:
            (old, own), (todays, ours) = _read(root / "dvc.yaml"), _read(shipped("dvc.yaml"))
            headings = {key: own.get(key) or ours.get(key, []) for key in (*own, *ours)}
            pipeline = migrate_pipeline(old, todays)
            texts["dvc.yaml"] = put_headings(dump_with_comments(pipeline), headings)
        for name, text in texts.items():
            (root / BEFORE).mkdir(exist_ok=True)
            shutil.copyfile(root / name, root / BEFORE / name)
            write_text(root / name, text)
        if texts:
            git.commit(root, list(texts), "Upgrade the workspace")
    return Upgrade(list(texts), retuned)


def _read(path: Path) -> tuple[Any, Headings]:
    reader = YAML()
    reader.preserve_quotes = True
    text, headings = take_headings(path.read_text(encoding="utf-8-sig"))
    return reader.load(text), headings


def _retuned(old: Any, params: Params) -> dict[str, tuple[Any, Any]]:
    changes = {}
    for key, new in params.subset(RETUNED).items():
        value = reduce(lambda section, name: (section or {}).get(name), key.split("."), old)
        if (value or None) != (new or None):
            changes[key] = (dict(value) if isinstance(value, dict) else value, new)
    return changes
