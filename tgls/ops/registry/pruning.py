"""Frees the disk of old weights, and keeps what serving, the gate and rollback need."""

import os
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dvc.repo import Repo

from tgls.config import Params
from tgls.errors import UserError
from tgls.ops.registry.champions import record_holders, standing
from tgls.ops.registry.connection import DOES_NOT_EXIST, has_store, tolerating
from tgls.ops.registry.fetch import cached_folder
from tgls.ops.registry.history import read_history
from tgls.ops.registry.lease import leased
from tgls.ops.registry.origin import read_origin
from tgls.ops.registry.versions import Registry, Version, local_path, open_registry
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import unused_weights
from tgls.ops.workspace.graph import quiet_dvc
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN


@dataclass(frozen=True)
class Pruned:
    kept: list[int]  # versions
    deleted: list[int]
    cache_bytes: int  # of weights in DVC's cache


def prune(root: Path, params: Params, rollbacks: int, *, dry_run: bool) -> Pruned:
    """The caller holds the workspace's lock, and works in `root`."""
    kept: list[Version] = []
    others: list[Version] = []
    if params.data.gate or has_store(root):  # A gate with no store means a variable left unset.
        with open_registry(root, params.gate.model_name) as registry:
            wanted = _wanted(registry, root, rollbacks)
            for version in registry.versions():
                (kept if version.number in wanted else others).append(version)
            for version in () if dry_run else others:
                _delete(registry, version, root, {one.model_id for one in kept})
    commits = {read_origin(version).commit for version in kept}
    with quiet_dvc(), Repo(str(root)) as repo:
        weights = unused_weights(repo, [c for c in commits if c and git.has_commit(root, c)])
    size = sum(file.stat().st_size for file in weights)
    for file in () if dry_run else weights:
        file.unlink()
    return Pruned([one.number for one in kept], [one.number for one in others], size)


def _wanted(registry: Registry, root: Path, rollbacks: int) -> set[int]:
    history, forgotten = read_history(registry), read_forgotten(root / FORGOTTEN)
    earlier = islice(standing(registry, history, forgotten, []), rollbacks)
    holders = record_holders(registry, history, forgotten)
    return {*registry.aliases().values(), *(version.number for version in (*earlier, *holders))}


def _delete(registry: Registry, version: Version, root: Path, kept_ids: set[str]) -> None:
    """The files go before the entry, so that a second call finishes what a kill left."""
    client, number = registry.client, str(version.number)
    with leased(client, registry.name):
        if version.number in registry.aliases().values():  # It was promoted a moment ago.
            return
        if version.model_id not in kept_ids:
            shutil.rmtree(cached_folder(version.model_id), ignore_errors=True)
        for uri in (version.source, registry.side_folder(version)):
            _delete_files(registry, uri, root)
        if logged := client.get_model_version(registry.name, number).model_id:
            with tolerating(DOES_NOT_EXIST):
                client.delete_logged_model(logged)
        client.delete_model_version(registry.name, number)


def _delete_files(registry: Registry, uri: str, root: Path) -> None:
    """A copied workspace's own store still names the original's files, and those stay."""
    if (folder := local_path(uri)) is None:
        registry.storage(uri).delete_artifacts()
    elif folder.exists() and (os.environ.get("MLFLOW_TRACKING_URI") or folder.is_relative_to(root)):
        try:
            shutil.rmtree(folder)
        except OSError as error:
            raise UserError(f"Cannot delete {folder}: {error}.\nPrune as its owner.") from None
