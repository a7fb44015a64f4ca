"""Mends the paths in MLflow's database after a workspace was moved or copied.

MLflow records where each file lies as an absolute path, and has no call that changes one.
"""

from collections.abc import Iterable
from pathlib import Path

from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import Connection, NullPool, column, create_engine, func, select, table, update

MLRUNS = "mlruns"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def relocate(database: str, recorded: Iterable[str], folder: Path, *, is_its_own: bool) -> None:
    """Points the database at `folder`, in place of each recorded folder whose files it holds.

    A database that came along with the folder follows it always. One that others share follows
    only if the files have left the old place, so that a copy does not take over its original.
    """
    new = folder.as_uri()
    if not folder.is_dir() or not (others := set(recorded) - {new}):
        return
    with create_engine(database, poolclass=NullPool).begin() as connection:
        for old in others:
            inside, there = _paths_under(connection, old), Path(local_file_uri_to_path(old))
            if _has_any(folder, inside) and (is_its_own or not _has_any(there, inside)):
                _replace(connection, old, new)


def _paths_under(connection: Connection, uri: str) -> list[str]:
    """Each has a run's or a model's random id in it, so no other folder has one by chance."""
    found: list[str] = []
    for name, field in _PATH_COLUMNS:
        paths = table(name, column(field)).c[field]
        found += connection.scalars(select(paths).where(paths.startswith(uri, autoescape=True)))
    return [path.removeprefix(f"{uri}/") for path in found if path.startswith(f"{uri}/")]


def _has_any(folder: Path, paths: Iterable[str]) -> bool:
    return any((folder / path).exists() for path in paths)


def _replace(connection: Connection, old: str, new: str) -> None:
    for name, field in _PATH_COLUMNS:
        rows = table(name, column(field))
        paths = rows.c[field]
        is_under = (paths == old) | paths.startswith(f"{old}/", autoescape=True)
        connection.execute(
            update(rows).where(is_under).values({field: func.replace(paths, old, new)})
        )
