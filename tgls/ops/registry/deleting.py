"""Deletes versions and their files from the registry, but never another workspace's files."""

from contextlib import suppress
from pathlib import Path

from tgls.ops.registry.connection import DOES_NOT_EXIST, sqlite_file, tolerating
from tgls.ops.registry.history import now
from tgls.ops.registry.lease import leased
from tgls.ops.registry.versions import CHAMPION, DELETING, Lost, Registry, Version, local_path
from tgls.ops.workspace.disk import delete_path


def may_delete(registry: Registry, uri: str, root: Path) -> bool:
    """Whether the files are this workspace's, or belong to a registry that workspaces share.

    A workspace's own database may be a copy, and then its original needs the same files.
    """
    path, database = local_path(uri), sqlite_file(registry.client.tracking_uri)
    if path and (home := _workspace_of(path.resolve())):
        return home == root.resolve()
    places = filter(None, [path, database, database and database.resolve()])
    return not any(map(_workspace_of, places))


def delete_version(registry: Registry, version: Version) -> bool:
    """The files go before the entry, so that a second call finishes what a kill left.

    False if it has just become the champion, and so stays.
    """
    with leased(registry.client, registry.name):
        if registry.aliases().get(CHAMPION) == version.number:
            return False
        registry.tag(version, DELETING, now())
    delete_files(registry, version.source)
    with suppress(Lost):
        delete_files(registry, registry.side_folder(version))
    if version.logged_model:
        with tolerating(DOES_NOT_EXIST):
            registry.client.delete_logged_model(version.logged_model)
    registry.client.delete_model_version(registry.name, str(version.number))
    return True


def delete_files(registry: Registry, uri: str) -> None:
    """Deletes a file or a folder in MLflow's artifact store."""
    if path := local_path(uri):
        delete_path(path)
    else:
        above, _, name = uri.rpartition("/")
        registry.storage(above).delete_artifacts(name)


def _workspace_of(path: Path) -> Path | None:
    """The nearest, since one workspace may lie inside another."""
    return next((folder for folder in path.parents if (folder / "dvc.yaml").exists()), None)
