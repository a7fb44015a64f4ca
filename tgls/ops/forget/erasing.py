"""Deletes the copies that a deletion request has found, where nothing is lost by that.

The data, git, DVC's remotes, a teacher's paid replies and the workspace's own models all stay.
"""

from dataclasses import replace
from pathlib import Path

from tgls.config import Params
from tgls.ops.forget.request import REGISTRY, Findings
from tgls.ops.forget.stored_copies import Copy
from tgls.ops.forget.weights import model_folders
from tgls.ops.registry.connection import has_store
from tgls.ops.registry.deleting import delete_files, delete_version, may_delete
from tgls.ops.registry.fetch import cached_folder
from tgls.ops.registry.recall import recall_barred
from tgls.ops.registry.versions import BARRED, DELETING, Registry, Version, open_registry
from tgls.ops.workspace.cache import used_by
from tgls.ops.workspace.disk import delete_path
from tgls.ops.workspace.graph import open_repo
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import ARTIFACTS, CHECKPOINTS, FORGOTTEN, LEDGER, PROPOSALS, VERDICTS


def recall(root: Path, params: Params, findings: Findings) -> Findings:
    """Takes every barred version out of service. It does not wait for a run that is working."""
    if not _is_reached(root, findings):
        return findings
    with open_registry(root, params.gate.model_name) as registry:
        recalled = recall_barred(registry, read_forgotten(root / FORGOTTEN))
    versions = [replace(barred, is_champion=False) for barred in findings.versions]
    return replace(findings, versions=versions, recalled=recalled)


def erase(root: Path, params: Params, findings: Findings) -> Findings:
    """Returns what is left, and what was deleted. The caller holds the workspace's lock."""
    copies, versions = _local_copies(root, findings.copies), list[int]()
    for copy in copies:
        delete_path(root / copy.place)
    if _is_reached(root, findings):
        with open_registry(root, params.gate.model_name) as registry:
            every = registry.versions()
            # Those of earlier requests go too: the copies that tied them to a text may be gone.
            for version in (one for one in every if BARRED in one.tags):
                if _is_at_hand(registry, version, root) and delete_version(registry, version):
                    versions.append(version.number)
            kept = {one.model_id for one in every if one.number not in versions}
            caches = {cached_folder(one.model_id) for one in every if one.model_id not in kept}
            for folder in caches:
                delete_path(folder)
            for copy in findings.copies:
                if copy.kind == "mlflow" and may_delete(registry, copy.place, root):
                    delete_files(registry, copy.place)
                    copies.append(copy)
                elif copy.kind == "model_cache" and Path(copy.place) in caches:
                    copies.append(copy)
    return replace(
        findings,
        versions=[one for one in findings.versions if one.version not in versions],
        copies=[copy for copy in findings.copies if copy not in copies],
        deleted_versions=versions,
        deleted=copies,
    )


def _is_reached(root: Path, findings: Findings) -> bool:
    return not any(one.startswith(REGISTRY) for one in findings.unreached) and has_store(root)


def _is_at_hand(registry: Registry, version: Version, root: Path) -> bool:
    """Files that are only away would outlive their version, and nothing would name them."""
    is_here = DELETING in version.tags or registry.has_files(version)
    return is_here and may_delete(registry, version.source, root)


def _local_copies(root: Path, copies: list[Copy]) -> list[Copy]:
    """Those in the workspace that a run makes again at no charge, or that nothing needs."""
    with open_repo(root) as repo:
        in_use = set(map(repo.cache.local.oid_to_path, used_by(repo, ["workspace"])))
    spared = [root / LEDGER, root / PROPOSALS, root / VERDICTS, *model_folders(root / ARTIFACTS)]

    def is_spared(path: Path) -> bool:
        return any(map(path.is_relative_to, spared))

    def may_go(copy: Copy) -> bool:
        path = root / copy.place
        if not path.parent.resolve().is_relative_to(root):  # A shared cache lies outside it.
            return False
        if copy.kind == "cache" and copy.place in in_use:  # Its file may be a link to it.
            file = root / (copy.of or "")
            return file.is_relative_to(root / ARTIFACTS) and not is_spared(file)
        if copy.kind == "weights":
            return path.is_relative_to(root / CHECKPOINTS)
        return copy.kind in ("artifacts", "scratch", "cache") and not is_spared(path)

    return list(filter(may_go, copies))
