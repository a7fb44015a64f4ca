"""The large files in DVC's cache, which are nearly all weights.

DVC's own `cache.type` would link the data as well, and an edit to that would spoil the cache.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dvc.repo import Repo
from dvc.stage import Stage

from tgls.ops.workspace.links import link

WEIGHTS = (".safetensors", ".onnx", "model.bin")  # how the names of their files end


def link_outputs(stage: Stage) -> None:
    for file, _, cached in _cached_files(stage):
        link(file, [cached])


def drop_damaged(stage: Stage) -> None:
    """A linked file and its twin are damaged together, and DVC would restore one from the other."""
    if any(out.status() for out in stage.outs):
        for file, md5, cached in list(_cached_files(stage)):
            if file.samefile(cached) and file_md5(file) != md5:
                cached.unlink()


def cached_names(repo: Repo) -> dict[str, str]:
    """The name of each file that a folder in the cache lists, by its hash.

    Empty for a cache outside the workspace, which may serve other projects too.
    """
    cache = repo.cache.local
    if not Path(cache.path).resolve().is_relative_to(repo.root_dir):
        return {}
    return {
        entry["md5"]: entry["relpath"]
        for listing in cache.all()
        if listing.endswith(".dir")
        for entry in json.loads(Path(cache.oid_to_path(listing)).read_bytes())
    }


def used_by(repo: Repo, revisions: Sequence[str]) -> set[str]:
    """The hashes of the files of these commits. The revision "workspace" is the present files."""
    used: set[str] = set()
    if revisions:
        for _ in repo.brancher(revs=list(revisions), workspace="workspace" in revisions):
            for objects in repo.index.used_objs(force=True).values():
                used.update(found.value for found in objects)
    return used


def unused_weights(repo: Repo, commits: Iterable[str]) -> list[Path]:
    """Those that neither the workspace nor these commits use. A shared cache has none."""
    weights = {md5 for md5, name in cached_names(repo).items() if name.endswith(WEIGHTS)}
    unused = sorted(weights - used_by(repo, ["workspace", *commits])) if weights else []
    return [path for md5 in unused if (path := Path(repo.cache.local.oid_to_path(md5))).exists()]


def file_md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _cached_files(stage: Stage) -> Iterator[tuple[Path, str, Path]]:
    """Each file in the stage's output folders, with its hash and its twin in the cache."""
    for out in stage.outs:
        if out.use_cache and out.hash_info and out.hash_info.isdir:
            for parts, _, found in out.get_obj() or ():
                file, cached = Path(out.fs_path, *parts), Path(out.cache.oid_to_path(found.value))
                if file.is_file() and cached.is_file():
                    yield file, found.value, cached
