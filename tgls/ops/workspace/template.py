"""The files that a new workspace starts with."""

from pathlib import Path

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
