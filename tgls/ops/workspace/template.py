"""The files that a new workspace starts with."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import cast

import yaml

GITIGNORE = """\
# DVC keeps these: see dvc.lock.
/artifacts/
/code/
# Scratch shards, Prefect's home and locks.
/.tgls/
# MLflow's store.
/mlflow.db*
/mlruns/
# The report of the last run; MLflow keeps the earlier ones.
/report.html
__pycache__/
.*.partial
"""

DVCIGNORE = """\
/.tgls/
__pycache__/
.*.partial
"""


def shipped(name: str) -> Path:
    """Finds dvc.yaml or prefect.yaml: in the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    inside = package / f"workspace-{name}"
    return inside if inside.exists() else package.parent / name


def fill_params(profile: str, values: Mapping[str, str | None]) -> str:
    """`profile` with new values at dotted keys such as data.corpus, and its comments kept."""
    for key, value in values.items():
        node = cast(yaml.Node, yaml.compose(profile))
        for name in key.split("."):
            node = {label.value: child for label, child in node.value}[name]
        start, end = node.start_mark.index, node.end_mark.index
        # A value that was left out has no space before it.
        profile = profile[:start] + " " * (start == end) + _scalar(value) + profile[end:]
    return profile


def _scalar(value: str | None) -> str:
    """Writes a value as YAML. Text is always quoted: a column may be called `no` or `1e3`."""
    if value is None:
        return "null"
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).rstrip()
