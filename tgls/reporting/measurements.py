"""Reads the metrics and curves that stages leave in a workspace."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tgls.errors import UserError


def read_metrics(path: Path) -> dict[str, Any]:
    """Reads a stage's metrics, which are empty if it has not run."""
    with _parsing(path):
        return json.loads(path.read_bytes()) if path.exists() else {}


def read_curve(path: Path, column: str = "loss") -> list[tuple[int, float]]:
    """Reads the steps and a column of a plot. Empty if it is missing or plots something else."""
    if not path.exists():
        return []
    with _parsing(path), path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        if not {"step", column} <= set(rows.fieldnames or ()):
            return []
        return [(int(float(row["step"])), float(row[column])) for row in rows]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged ({error}).\nDelete it and `tgls run` again.") from None
