"""Brings a workspace's params.yaml and dvc.yaml to today's formats. It changes no other file."""

import shutil
from pathlib import Path

from ruamel.yaml import YAML

from tgls.config import FORMAT_VERSION, load_params
from tgls.migrations.params import migrate_params
from tgls.migrations.pipeline import migrate_pipeline
from tgls.ops.workspace import git
from tgls.ops.workspace.root import LOCAL, PIPELINE_VERSION, locked, pipeline_version
from tgls.ops.workspace.template import shipped
from tgls.profiles import dump_with_comments
from tgls.runtime.files import write_text

BEFORE = LOCAL / "before-upgrade"


def upgrade_workspace(root: Path) -> list[str]:
    """Returns the files that it changed and committed. `BEFORE` keeps each as it was."""
    load_params(root / "params.yaml")  # A mistake in it is named before anything changes.
    reader = YAML()
    reader.preserve_quotes = True
    with locked(root):
        documents, params = {}, reader.load(root / "params.yaml")
        if params["version"] < FORMAT_VERSION:
            documents["params.yaml"] = migrate_params(params)
        if pipeline_version(root) < PIPELINE_VERSION:
            old, todays = reader.load(root / "dvc.yaml"), reader.load(shipped("dvc.yaml"))
            documents["dvc.yaml"] = migrate_pipeline(old, todays)
        for name, document in documents.items():
            (root / BEFORE).mkdir(exist_ok=True)
            shutil.copyfile(root / name, root / BEFORE / name)
            write_text(root / name, dump_with_comments(document))
        if documents:
            git.commit(root, list(documents), "Upgrade the workspace")
    return list(documents)
