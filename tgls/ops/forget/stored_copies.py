"""Finds the stored copies that still hold forgotten sentences. It changes none of them."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError
from dvc.exceptions import DvcException
from dvc.repo import Repo
from mlflow import MlflowClient
from mlflow.entities import ViewType

from tgls.corpus.forgetting import keys_in
from tgls.corpus.messages import unaddressed
from tgls.corpus.normal import normalise, unmasked
from tgls.errors import UserError, first_line
from tgls.ops.forget.stored_texts import texts_in
from tgls.ops.forget.weights import suspect_objects
from tgls.ops.registry.connection import every_page, our_experiments
from tgls.ops.registry.leftovers import unregistered
from tgls.ops.registry.versions import PUBLISHED, Lost, Registry, side_folder_beside
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import WEIGHTS, cached_names, file_md5
from tgls.ops.workspace.graph import open_repo
from tgls.ops.workspace.remotes import require_answer
from tgls.ops.workspace.root import LOCAL, REPORT
from tgls.store.forgotten import Forgotten, sentence_key
from tgls.store.layout import FORGOTTEN
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import sentences_of

# Weights and vocabularies hold no sentences, and take long to read.
_NO_TEXT = (*WEIGHTS, "tokenizer.json", "vocabulary.json", ".dvc", ".lock", "-shm", "-wal")
_PREPARED = (
    b'{"format": "tgls-train"',
    b'{"format": "tgls-validation"',
    b'{"format": "tgls-pairs"',
)
_FOLDERS = {"data": Path("data"), "artifacts": Path("artifacts"), "scratch": LOCAL}


@dataclass(frozen=True)
class Copy:
    kind: str  # data, artifacts, weights, scratch, git, cache, remote, mlflow or model_cache
    place: str
    of: str | None = None  # what a DVC object or a cached model is a copy of


@dataclass
class Finder:
    keys: Forgotten
    found: set[str] = field(default_factory=set)  # the keys that matched anything
    learned: set[str] = field(default_factory=set)  # of the prepared sentences that they matched
    copies: list[Copy] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)
    _holds: dict[str, bool | None] = field(default_factory=dict)  # by MD5, as DVC names objects

    @property
    def sentence_keys(self) -> set[str]:
        """The keys by which a model's record of its sentences shows that it learned the texts."""
        return {*self.keys.sentences, *self.learned}

    def holds(self, md5: str) -> bool | None:
        """Whether a file holds any of the texts. None if it was not found, or could not be read."""
        return self._holds.get(md5)

    def search_workspace(self, root: Path) -> None:
        in_git = set(git.tracked(root, ["."]))
        places = [("artifacts", root / REPORT)] + [
            (kind, path)
            for kind, folder in _FOLDERS.items()
            for path in sorted((root / folder).rglob("*"))
        ]
        for kind, path in places:
            name = path.relative_to(root).as_posix()
            if path.is_file() and path != root / FORGOTTEN and self._check(path, name):
                self.copies += [Copy(k, name) for k in [kind] + ["git"] * (name in in_git)]

    def search_dvc(self, root: Path) -> None:
        """Searches DVC's cache, and each remote for the objects that the cache or git knows of."""
        with open_repo(root) as repo:
            cache, names = repo.cache.local, {}
            try:
                names = _object_names(repo)
            except (OSError, BotoCoreError, ClientError) as error:
                self.note_unreached("DVC's history", error)
            labels = cached_names(repo) | names
            wanted = sorted(
                oid
                for oid in {*cache.all(), *names}
                if not oid.endswith(".dir") and not labels.get(oid, "").endswith(_NO_TEXT)
            )
            for oid in wanted:
                path = Path(cache.oid_to_path(oid))
                if path.exists() and self._check(path, str(path), oid):
                    self.copies.append(Copy("cache", str(path), names.get(oid)))
            suspects = {oid: names.get(oid) for oid in wanted if self._holds.get(oid, True)}
            self._search_remotes(repo, suspects)
            weights = suspect_objects(repo, names, self.holds)
            for oid, name in weights.items():
                self._holds[oid] = True
                if Path(place := cache.oid_to_path(oid)).exists():
                    self.copies.append(Copy("cache", place, name))
            self._search_remotes(repo, weights)

    def search_mlflow(self, registry: Registry, forgotten: Forgotten) -> None:
        """Searches the models that have no version, and the files of runs, even deleted ones."""
        client = registry.client
        versioned = {version.run_id for version in every_page(client.search_model_versions)}
        for model in unregistered(registry):
            side_folder = side_folder_beside(model.artifact_location)
            if _has_learned(registry, side_folder, forgotten):
                self._note_model(side_folder, model.artifact_location)
        experiments = our_experiments(client)
        runs = every_page(client.search_runs, experiments, run_view_type=ViewType.ALL)
        for run in runs if experiments else ():
            for name in _artifacts(client, run.info.run_id, None):
                place = f"{run.info.artifact_uri}/{name}"
                if not name.startswith(f"{PUBLISHED}/"):
                    with tempfile.TemporaryDirectory() as folder:
                        path = client.download_artifacts(run.info.run_id, name, folder)
                        if self._check(Path(path), place):
                            self.copies.append(Copy("mlflow", place))
                elif run.info.run_id not in versioned and _has_learned(registry, place, forgotten):
                    self._note_model(place, *_logged_models(registry, run.info.run_id))

    def note_unreached(self, what: str, error: Exception) -> None:
        self.unreached.append(f"{what}: {first_line(error)}")

    def _note_model(self, *places: str) -> None:
        self.copies += [Copy("mlflow", place, "a model with no version") for place in places]

    def _search_remotes(self, repo: Repo, suspects: Mapping[str, str | None]) -> None:
        for remote in repo.config["remote"]:
            if not any(one.startswith(f"the DVC remote {remote}:") for one in self.unreached):
                try:
                    self._search_remote(repo, remote, suspects)
                except (UserError, DvcException, OSError, BotoCoreError, ClientError) as error:
                    self.note_unreached(f"the DVC remote {remote}", error)

    def _search_remote(self, repo: Repo, remote: str, suspects: Mapping[str, str | None]) -> None:
        require_answer(repo.config["remote"][remote])
        store = repo.cloud.get_remote_odb(remote)
        for oid, name in suspects.items():
            source = store.oid_to_path(oid)
            if not store.fs.exists(source):
                continue
            place = store.fs.unstrip_protocol(source)
            if oid not in self._holds:
                with tempfile.TemporaryDirectory() as folder:
                    store.fs.get_file(source, str(Path(folder, oid)))
                    self._check(Path(folder, oid), place, oid)
            if self.holds(oid):
                self.copies.append(Copy("remote", place, name))

    def _check(self, path: Path, place: str, md5: str | None = None) -> bool:
        if path.name.endswith(_NO_TEXT):
            return False
        try:
            md5 = md5 or file_md5(path)
            if md5 not in self._holds:
                self._holds[md5] = None
                self._holds[md5] = self._search(path)
        except FileNotFoundError:  # A run has just removed it.
            return False
        except (UserError, OSError):  # The message might quote the file.
            self.unread.append(place)
            return False
        return bool(self._holds[md5])

    def _search(self, path: Path) -> bool:
        with path.open("rb") as file:
            is_prepared, is_found = file.read(30).startswith(_PREPARED), False
        for text in texts_in(path):
            if keys := keys_in(text, self.keys):
                self.found |= keys
                is_found = True
                if is_prepared:
                    self.learned |= {sentence_key(text), sentence_key(normalise(text))}
                self.learned.update(map(sentence_key, self._masked_forms(text)))
        return is_found

    def _masked_forms(self, text: str) -> Iterator[str]:
        """What was learned of a matching text, where masking has hidden what matched."""
        for piece in (text, *sentences_of(text[:MAX_TEXT_CHARACTERS])):
            is_masked = (masked := normalise(piece)) != unmasked(piece)
            if is_masked and " " in masked and keys_in(piece, self.keys):
                yield from (masked, unaddressed(masked, Counter()))


def _object_names(repo: Repo) -> dict[str, str]:
    """The path that each object had, in any commit or experiment."""
    used = repo.used_objs(all_commits=True, all_experiments=True, force=True, skip_failed=True)
    return {found.value: found.obj_name or "" for objects in used.values() for found in objects}


def _has_learned(registry: Registry, side_folder: str, forgotten: Forgotten) -> bool:
    """Side files are uploaded first, so a model that has none here has them in its run."""
    try:
        return bool(registry.learned_among(side_folder, forgotten))
    except Lost:
        return False


def _logged_models(registry: Registry, run_id: str) -> list[str]:
    models = unregistered(registry)
    return [model.artifact_location for model in models if model.source_run_id == run_id]


def _artifacts(client: MlflowClient, run_id: str, folder: str | None) -> Iterator[str]:
    """Lists a run's files, and each folder in which an earlier release kept a model's."""
    for entry in client.list_artifacts(run_id, folder):
        if entry.is_dir and folder != PUBLISHED:
            yield from _artifacts(client, run_id, entry.path)
        else:
            yield entry.path
