"""Sets a workspace's parameters for a trial, and trains one of the `paper` profile."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from tgls.config import load_params
from tgls.errors import Held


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


def train_paper(workspace: Path, data: Sequence[str | Path], changes: Mapping[str, Any]) -> None:
    """`data` are options of `tgls init`. A workspace that this has made before is resumed."""
    tgls = [sys.executable, "-m", "tgls"]
    if not (workspace / "params.yaml").exists():
        choice = ["--profile", "paper", "--name", "paper"]
        subprocess.run([*tgls, "init", workspace, *data, *choice], check=True)
    if load_params(workspace / "params.yaml").gate.model_name != "paper":
        sys.exit(f"error: {workspace} was not made by this benchmark.\nName a new folder.")
    change_params(workspace / "params.yaml", changes)
    code = subprocess.run([*tgls, "run", "--workspace", workspace], check=False).returncode
    if code not in (0, Held.exit_code):  # A model that the gate holds back is still scored.
        sys.exit(code)
