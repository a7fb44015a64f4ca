"""A deletion request: keeps sentences out of later runs, and finds what still holds them."""

from collections.abc import Iterable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tgls.corpus.forgetting import FORGOTTEN, add_forgotten, read_forgotten
from tgls.errors import Unavailable, UserError
from tgls.ops.forget.stored_copies import Copy, Finder
from tgls.ops.registry.connection import has_store, open_store, reaching_mlflow
from tgls.ops.registry.fetch import cached_folder
from tgls.ops.registry.history import now
from tgls.ops.registry.versions import BARRED, CHAMPION, Registry
from tgls.ops.workspace import git
from tgls.ops.workspace.root import LOCAL


@dataclass(frozen=True)
class Barred:
    version: int
    is_champion: bool
    source: str


@dataclass(frozen=True)
class Findings:
    versions: list[Barred]
    copies: list[Copy]
    unread: list[str]  # files in a format that cannot be searched
    unreached: list[str]  # services that did not answer


def record_request(root: Path, keys: Iterable[str]) -> int:
    """Commits the keys, and returns how many are new. It works even if every service is down."""
    (root / LOCAL).mkdir(exist_ok=True)
    with FileLock(root / LOCAL / "forget.lock"):  # Of two requests at once, neither may be lost.
        new = set(keys) - read_forgotten(root / FORGOTTEN)
        if new:
            add_forgotten(root / FORGOTTEN, new)
        git.commit(root, [str(FORGOTTEN)], "Forget sentences on request")
    return len(new)


def bar_and_search(root: Path, name: str, keys: set[str]) -> Findings:
    """Bars the versions of `name` that learned forgotten sentences, and finds stored copies."""
    finder, versions = Finder(keys), []
    try:
        with reaching_mlflow():
            if has_store(root):
                registry = Registry(open_store(root), name)
                versions += _bar(registry, keys, read_forgotten(root / FORGOTTEN), finder)
                finder.search_runs(registry.client, {one.source for one in registry.versions()})
    except UserError as error:
        finder.note_unreached("the registry", error)
    finder.search_workspace(root)
    with chdir(root):  # DVC names files from the working folder.
        finder.search_dvc(root)
    return Findings(versions, finder.copies, finder.unread, finder.unreached)


def _bar(registry: Registry, keys: set[str], forgotten: set[str], finder: Finder) -> list[Barred]:
    """Tags each version that learned any `forgotten` sentence. Returns those that match `keys`."""
    champion, barred = registry.aliases().get(CHAMPION), []
    for version in registry.versions():
        try:
            learned = registry.learned_among(version, forgotten)
        except Unavailable:
            raise
        except UserError:  # Its files are gone. Promotion and rollback refuse it for that.
            finder.unread.append(version.address)
            continue
        if learned and BARRED not in version.tags:
            registry.tag(version, BARRED, now())
        if learned & keys:
            barred.append(Barred(version.number, version.number == champion, version.source))
            if (folder := cached_folder(version.model_id)).exists():
                finder.copies.append(Copy("model_cache", str(folder), version.address))
    return barred
