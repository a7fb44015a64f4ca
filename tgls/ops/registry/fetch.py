"""Brings a registered model to a local folder. It runs no code from the registry."""

import errno
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tgls.errors import Unavailable, UserError, first_line
from tgls.ops.registry.connection import reaching_mlflow, sqlite_file, tracking_uri
from tgls.ops.registry.versions import (
    BARRED,
    CHAMPION,
    MODEL_FOLDER,
    Registry,
    Version,
    local_path,
    open_registry,
    parse_address,
)
from tgls.ops.workspace.disk import is_full
from tgls.ops.workspace.links import link_twins
from tgls.runtime.environment import cache_root
from tgls.runtime.files import file_digest, read_document, write_json, write_text
from tgls.store.manifest import MANIFEST_FILE, check_files, model_id, read_manifest

FORMAT = "tgls-resolved"

logger = logging.getLogger(__name__)


class Damaged(UserError):
    """The registry answers, and has lost or spoiled a version's files."""


def resolve(address: str, root: Path = Path()) -> str:
    """The version that `address` names now, as models:/name/3."""
    try:
        return _look_up(address, root)[1].address
    except Unavailable as error:
        return _fall_back(address, root, error)[0]


def fetch(address: str, root: Path = Path()) -> Path:
    """Fetches a model to the cache, from MLFLOW_TRACKING_URI or else mlflow.db in `root`."""
    try:
        registry, version = _look_up(address, root)
    except Unavailable as error:
        return _fall_back(address, root, error)[1]
    if BARRED in version.tags:
        logger.warning(
            "warning: the champion, %s, learned from sentences that must be forgotten. Replace it "
            "with `tgls run` or `tgls rollback`, or stop it now with `tgls forget --delete`.",
            version.address,
        )
    return fetch_version(registry, version)


def is_recalled(address: str, root: Path = Path()) -> bool:
    """Whether `tgls forget --delete` has taken the version at this address out of service."""
    with open_registry(root, parse_address(address)[0]) as registry:
        return address in _heed_recalls(registry, root)


def fetch_version(registry: Registry, version: Version) -> Path:
    folder = cached_folder(version.model_id)
    if not (claim := _claim(registry, version.model_id)).exists():
        with suppress(OSError):  # A read-only cache still serves what it holds.
            write_text(claim, str(sqlite_file(registry.client.tracking_uri) or ""))
    if _is_whole(folder, version.model_id):
        return folder
    with _filling(folder) as scratch, reaching_mlflow():
        if not _is_whole(folder, version.model_id):  # Or another fetched it while we waited.
            copy = _download(registry, version, scratch)
            shutil.rmtree(folder, ignore_errors=True)
            link_twins(copy, list(folder.parent.glob("[0-9a-f]*")))
            copy.rename(folder)
    return folder


def require_stored_whole(registry: Registry, version: Version) -> None:
    """Checks the registry's own files of a version, whatever the cache holds."""
    if stored := local_path(f"{version.source}/{MODEL_FOLDER}"):
        _require_whole(stored, version)
    else:
        with _filling(cached_folder(version.model_id)) as scratch:
            _download(registry, version, scratch)


def is_stored_whole(registry: Registry, version: Version) -> bool:
    try:
        require_stored_whole(registry, version)
    except Damaged:
        return False
    return True


def cached_folder(identity: str) -> Path:
    return cache_root() / "models" / identity


def release_cached(registry: Registry, identity: str) -> None:
    """Deletes the cache's copy, unless another registry has fetched it too, as a copied one may."""
    own, folder = _claim(registry, identity), cached_folder(identity)
    databases = (claim.read_text("utf-8") for claim in own.parent.glob("*") if claim != own)
    is_shared = any(not database or Path(database).exists() for database in databases)
    with suppress(OSError):
        own.unlink(missing_ok=True)
    for path in () if is_shared else (folder, *folder.parent.glob(f".{identity}.*")):
        shutil.rmtree(path, ignore_errors=True)


def _claim(registry: Registry, identity: str) -> Path:
    """The file which says that this registry uses the cached model. It names a SQLite store."""
    store = hashlib.sha256(registry.client.tracking_uri.encode()).hexdigest()[:32]
    return cached_folder(identity).with_name(f".{identity}.claims") / store


def _look_up(address: str, root: Path) -> tuple[Registry, Version]:
    name, which = parse_address(address)
    with open_registry(root, name) as registry:
        aliases = registry.aliases()
        named = f"models:/{name}/{aliases.get(str(which), which)}"
        if named in _heed_recalls(registry, root):
            raise _must_be_forgotten(named)
        version = registry.get(which)
        if BARRED in version.tags and aliases.get(CHAMPION) != version.number:
            raise _must_be_forgotten(version.address)
    note = {"format": FORMAT, "version": 1, "address": version.address, "id": version.model_id}
    for known_as in {address, version.address}:
        with suppress(OSError):  # A read-only cache still serves what it holds.
            write_json(_note_path(known_as, root), note)
    return registry, version


def _heed_recalls(registry: Registry, root: Path) -> set[str]:
    """The recalled addresses. Their notes are deleted, so that no outage brings one back."""
    for address in (recalled := registry.recalled()):
        with suppress(OSError):
            _note_path(address, root).unlink()
    return recalled


def _must_be_forgotten(address: str) -> UserError:
    return UserError(
        f"{address} learned from sentences that must be forgotten.\n"
        "Use the champion that has replaced it, or train one with `tgls run`."
    )


def _fall_back(address: str, root: Path, error: Unavailable) -> tuple[str, Path]:
    """What `address` named when the store last answered, if the cache holds that model."""
    try:
        named = read_document(_note_path(address, root), FORMAT)["address"]
        note = read_document(_note_path(named, root), FORMAT)  # A recalled version has none.
    except UserError:
        raise error from None
    if not _is_whole(folder := cached_folder(note["id"]), note["id"]):
        raise error
    logger.warning(
        "warning: %s Using the cached %s for %s.", first_line(error), note["address"], address
    )
    return note["address"], folder


def _note_path(address: str, root: Path) -> Path:
    digest = hashlib.sha256(f"{tracking_uri(root)} {address}".encode()).hexdigest()
    return cache_root() / "addresses" / f"{digest[:32]}.json"


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """Locks `folder` against other processes, and yields an empty scratch folder beside it."""
    prefix = f".{folder.name}."
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{prefix}lock")):
            for left_by_a_kill in folder.parent.glob(f"{prefix}*.partial"):
                shutil.rmtree(left_by_a_kill)
            with tempfile.TemporaryDirectory(".partial", prefix, folder.parent) as scratch:
                yield Path(scratch)
    except OSError as error:
        raise UserError(
            f"Cannot write to the model cache {cache_root()}: {error.strerror}.\n"
            "Set TGLS_CACHE to a folder that you can write to, with room for the model."
        ) from None


def _is_whole(folder: Path, identity: str) -> bool:
    try:
        check_files(folder, read_manifest(folder))
    except (UserError, OSError):
        return False
    return model_id(folder) == identity


def _download(registry: Registry, version: Version, scratch: Path) -> Path:
    try:
        copy = registry.download(f"{version.source}/{MODEL_FOLDER}", scratch)
    except UserError as error:
        if is_full(scratch, error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        if isinstance(error, Unavailable):
            raise
        raise _damaged(version, f"cannot be read ({first_line(error)})") from None
    _require_whole(copy, version)
    return copy


def _require_whole(folder: Path, version: Version) -> None:
    if not (manifest := folder / MANIFEST_FILE).exists():
        raise _damaged(version, "cannot be found")
    if file_digest(manifest).startswith(version.model_id):
        read_manifest(folder)  # Refuses a newer format by name.
    if not _is_whole(folder, version.model_id):
        raise _damaged(version, "are damaged")


def _damaged(version: Version, problem: str) -> Damaged:
    return Damaged(
        f"The registry's files of {version.address} {problem}.\n"
        "If that lasts, `tgls publish` the model again from its workspace. "
        f"`tgls audit {version.number}` shows how to restore that."
    )
