"""Frees the disk of old weights, and keeps what serving, the gate and rollback need."""

from dataclasses import dataclass, field
from pathlib import Path

from tgls.config import Params
from tgls.ops.registry.champions import record_holders, standing
from tgls.ops.registry.connection import has_store
from tgls.ops.registry.deleting import delete_files, delete_version, may_delete
from tgls.ops.registry.fetch import is_stored_whole, release_cached
from tgls.ops.registry.history import History, read_history
from tgls.ops.registry.leftovers import abandoned
from tgls.ops.registry.origin import read_origin
from tgls.ops.registry.versions import (
    DELETING,
    Lost,
    Registry,
    Version,
    open_registry,
    side_folder_beside,
)
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import unused_weights
from tgls.ops.workspace.disk import delete_path
from tgls.ops.workspace.graph import open_repo
from tgls.ops.workspace.root import PUBLISHING
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN


@dataclass
class Pruned:
    kept: list[int] = field(default_factory=list)  # versions
    deleted: list[int] = field(default_factory=list)
    missing: list[int] = field(default_factory=list)  # kept, since their files may be only away
    foreign: list[int] = field(default_factory=list)  # kept, since their files are not ours
    leftovers: int = 0  # uploaded models that have no version
    cache_bytes: int = 0  # of weights in DVC's cache


def prune(root: Path, params: Params, rollbacks: int, *, dry_run: bool) -> Pruned:
    """The caller holds the workspace's lock, and works in `root`."""
    pruned = Pruned()
    kept: list[Version] = []
    if params.data.gate or has_store(root):  # A gate with no store means a variable left unset.
        with open_registry(root, params.gate.model_name) as registry:
            kept = _prune_versions(registry, root, rollbacks, pruned, dry_run)
            pruned.leftovers = _prune_leftovers(registry, root, dry_run)
    commits = {read_origin(version).commit for version in kept}
    with open_repo(root) as repo:
        weights = unused_weights(repo, [c for c in commits if c and git.has_commit(root, c)])
    pruned.cache_bytes = sum(file.stat().st_size for file in weights)
    for path in () if dry_run else (*weights, root / PUBLISHING):
        delete_path(path)
    return pruned


def _prune_versions(
    registry: Registry, root: Path, rollbacks: int, pruned: Pruned, dry_run: bool
) -> list[Version]:
    """Sorts the versions into the lists of `pruned`, and returns those that stay."""
    history, forgotten = read_history(registry), read_forgotten(root / FORGOTTEN)
    versions = registry.versions()
    wanted = _wanted(registry, history, forgotten, rollbacks)
    for version in versions:
        if version.number in wanted or registry.copies_of(version):
            continue
        if DELETING not in version.tags and _is_away(registry, version, history, forgotten):
            pruned.missing.append(version.number)
        elif not may_delete(registry, version.source, root):
            pruned.foreign.append(version.number)
        elif dry_run or delete_version(registry, version):
            pruned.deleted.append(version.number)
    kept = [version for version in versions if version.number not in pruned.deleted]
    pruned.kept = [version.number for version in kept]
    for identity in () if dry_run else {v.model_id for v in versions} - {v.model_id for v in kept}:
        release_cached(registry, identity)
    return kept


def _wanted(registry: Registry, history: History, forgotten: Forgotten, rollbacks: int) -> set[int]:
    """An earlier champion that cannot be read stays too, but does not count as a rollback."""
    holders = record_holders(registry, history, forgotten)
    wanted = {*registry.aliases().values(), *(version.number for version in holders)}
    for version in standing(registry, history, forgotten, []):
        if not rollbacks:
            break
        wanted.add(version.number)
        rollbacks -= is_stored_whole(registry, version)
    return wanted


def _is_away(registry: Registry, version: Version, history: History, forgotten: Forgotten) -> bool:
    """Whether a file that a rollback to it would need cannot be found."""
    try:
        if version.number in history.past_champions():
            registry.is_barred(version, forgotten)
    except Lost:
        return True
    return not registry.has_files(version)


def _prune_leftovers(registry: Registry, root: Path, dry_run: bool) -> int:
    models = [
        model
        for model in abandoned(registry, root)
        if may_delete(registry, model.artifact_location, root)
    ]
    for model in () if dry_run else models:
        for uri in (model.artifact_location, side_folder_beside(model.artifact_location)):
            delete_files(registry, uri)
        registry.client.delete_logged_model(model.model_id)
    return len(models)
