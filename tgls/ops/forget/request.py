"""A deletion request: keeps texts out of later runs, and finds what still holds them."""

import hashlib
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from tgls.config import Params
from tgls.errors import UserError
from tgls.ops.forget.matches import Match, Request, match_lines
from tgls.ops.forget.stored_copies import Copy, Finder
from tgls.ops.forget.weights import lessons, suspect_folders
from tgls.ops.registry.connection import has_store
from tgls.ops.registry.fetch import cached_folder
from tgls.ops.registry.history import now
from tgls.ops.registry.origin import read_origin
from tgls.ops.registry.recall import Recall
from tgls.ops.registry.versions import BARRED, CHAMPION, Lost, Registry, Version, open_registry
from tgls.ops.workspace import git
from tgls.ops.workspace.disk import require_writable
from tgls.ops.workspace.root import LOCAL
from tgls.store.forgotten import Forgotten, add_forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN
from tgls.store.secret import IGNORE_FILE

REGISTRY = "the registry"


@dataclass(frozen=True)
class Barred:
    version: int
    is_champion: bool
    source: str


@dataclass(frozen=True)
class Findings:
    lines: list[Match]
    versions: list[Barred]
    copies: list[Copy]
    unread: list[str]  # files and model versions that cannot be searched
    unreached: list[str]  # services that did not answer
    recalled: Recall | None = None
    deleted_versions: list[int] = field(default_factory=list)
    deleted: list[Copy] = field(default_factory=list)


def record_request(root: Path, keys: Forgotten) -> int:
    """Commits the keys, and returns how many are new. It works even if every service is down."""
    require_writable(root)
    (root / LOCAL).mkdir(exist_ok=True)
    with FileLock(root / LOCAL / "forget.lock"):  # Of two requests at once, neither may be lost.
        known = read_forgotten(root / FORGOTTEN)
        new = set(map(known.stored_form, keys.every_key)) - known.every_key
        add_forgotten(root / FORGOTTEN, keys)  # Even with none new, it keys an earlier release's.
        files = [str(FORGOTTEN), str(IGNORE_FILE)]
        git.commit(root, files, "Forget sentences on request", ignored=True)  # Clones need them.
    return len(new)


def bar_and_search(root: Path, params: Params, request: Request) -> Findings:
    """Finds the stored copies of the request's texts, and bars the versions that learned them."""
    finder, versions = Finder(request.keys), []
    finder.search_workspace(root)
    with chdir(root):  # DVC names files from the working folder.
        finder.search_dvc(root)
    for folder in suspect_folders(root, finder.holds):
        finder.copies.append(Copy("weights", folder.relative_to(root).as_posix()))
    # A version knows only the keys of whole sentences, so those that hold the texts are added.
    record_request(root, Forgotten(finder.learned))
    forgotten = read_forgotten(root / FORGOTTEN)
    try:
        # After a run, a missing store means that MLFLOW_TRACKING_URI was left unset.
        if has_store(root) or (params.data.gate and git.has_message(root, "^MLflow run ")):
            with open_registry(root, params.gate.model_name) as registry:
                versions += _bar(registry, forgotten, finder, root)
                finder.search_mlflow(registry, forgotten)
    except UserError as error:
        finder.note_unreached(REGISTRY, error)
    lines = match_lines(request, forgotten, root, params.data, finder.unread)
    for match in lines:
        match.stored = not finder.found.isdisjoint(request.keys_by_line[match.line].every_key)
    unread = list(dict.fromkeys(finder.unread))
    return Findings(lines, versions, finder.copies, unread, finder.unreached)


def _bar(registry: Registry, forgotten: Forgotten, finder: Finder, root: Path) -> list[Barred]:
    """Tags each version that learned any `forgotten` text. Returns those that this request bars."""
    champion, barred = registry.aliases().get(CHAMPION), []
    for version in registry.versions():
        try:
            learned = registry.learned_among(registry.side_folder(version), forgotten)
        except Lost:  # Promotion and rollback refuse it for that.
            finder.unread.append(version.address)
            learned = set()
        verdicts = {finder.holds(md5) for md5 in _lessons(version, root)} or {None}
        finder.found |= learned
        is_requested = True in verdicts or bool(learned & finder.sentence_keys)
        if (learned or is_requested) and BARRED not in version.tags:
            registry.tag(version, BARRED, now())
        if is_requested:
            barred.append(Barred(version.number, version.number == champion, version.source))
            if (folder := cached_folder(version.model_id)).exists():
                finder.copies.append(Copy("model_cache", str(folder), version.address))
        elif None in verdicts:  # The texts may stand inside sentences that we no longer have.
            finder.unread.append(version.address)
    return barred


def _lessons(version: Version, root: Path) -> list[str]:
    """DVC's hashes of the texts that a version learned from. Empty if its dvc.lock is lost."""
    origin = read_origin(version)
    lock = git.committed_text(root, "dvc.lock", origin.commit) if origin.commit else ""
    md5 = hashlib.md5(lock.encode(errors="surrogateescape"), usedforsecurity=False).hexdigest()
    return lessons(lock) if md5 == origin.hashes.get("dvc.lock") else []
