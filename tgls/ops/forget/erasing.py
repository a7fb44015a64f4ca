"""Deletes the copies that a deletion request has found, where nothing is lost by that.

The data, git, DVC's remotes, a teacher's paid replies and the models in use all stay.
"""

from dataclasses import replace
from pathlib import Path

from dvc.repo import Repo

from tgls.config import Params
from tgls.ops.forget.request import REGISTRY, Findings
from tgls.ops.forget.stored_copies import Copy
from tgls.ops.forget.weights import model_folders
from tgls.ops.registry.connection import has_store
from tgls.ops.registry.deleting import delete_files, delete_path, delete_version, may_delete
from tgls.ops.registry.fetch import cached_folder
from tgls.ops.registry.versions import BARRED, CHAMPION, open_registry
from tgls.ops.workspace.cache import WEIGHTS, used_by
from tgls.ops.workspace.graph import quiet_dvc
from tgls.store.layout import ARTIFACTS, CHECKPOINTS, LEDGER


def erase(root: Path, params: Params, findings: Findings) -> Findings:
    """Returns what is left, and what was deleted. The caller holds the workspace's lock."""
    copies, versions = _local_copies(root, findings.copies), list[int]()
    for copy in copies:
        delete_path(root / copy.place)
    if not any(one.startswith(REGISTRY) for one in findings.unreached) and has_store(root):
        with open_registry(root, params.gate.model_name) as registry:
            champion, every = registry.aliases().get(CHAMPION), registry.versions()
            # Those of earlier requests go too: the copies that tied them to a text may be gone.
            for version in (one for one in every if BARRED in one.tags and one.number != champion):
                if may_delete(registry, version.source, root) and delete_version(registry, version):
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
        versions=[barred for barred in findings.versions if barred.version not in versions],
        copies=[copy for copy in findings.copies if copy not in copies],
        deleted_versions=versions,
        deleted=copies,
    )


def _local_copies(root: Path, copies: list[Copy]) -> list[Copy]:
    """Those in the workspace that a run makes again, or that nothing needs."""
    with quiet_dvc(), Repo(str(root)) as repo:
        in_use = set(map(repo.cache.local.oid_to_path, used_by(repo, ["workspace"])))
    spared = [root / LEDGER, *model_folders(root / ARTIFACTS)]

    def may_go(copy: Copy) -> bool:
        path = root / copy.place
        if not path.parent.resolve().is_relative_to(root):  # A shared cache lies outside it.
            return False
        if copy.kind == "cache":
            return not (copy.place in in_use and (copy.of or "").endswith(WEIGHTS))
        if copy.kind == "weights":
            return path.is_relative_to(root / CHECKPOINTS)
        return copy.kind in ("artifacts", "scratch") and not any(map(path.is_relative_to, spared))

    return list(filter(may_go, copies))
