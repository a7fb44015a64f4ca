"""Finds the stored copies that still hold forgotten sentences. It changes none of them."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError
from dvc.exceptions import DvcException
from dvc.repo import Repo
from mlflow import MlflowClient
from mlflow.entities import RunInfo, ViewType

from tgls.corpus.forgetting import keys_in
from tgls.corpus.messages import unaddressed
from tgls.corpus.normal import normalise, unmasked
from tgls.errors import UserError
from tgls.ops.forget.stored_texts import texts_in
from tgls.ops.registry.connection import our_experiments
from tgls.ops.registry.versions import LEARNED_FILE, PUBLISHED, read_learned
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import file_md5
from tgls.ops.workspace.graph import quiet_dvc
from tgls.ops.workspace.remotes import require_answer
from tgls.ops.workspace.root import LOCAL, REPORT
from tgls.store.forgotten import Forgotten, sentence_key
from tgls.store.layout import FORGOTTEN
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import sentences_of

# Weights and vocabularies hold no sentences, and take long to read.
_NO_TEXT = (".safetensors", "tokenizer.json", ".dvc", ".lock", "-shm", "-wal")
_PREPARED = (
    b'{"format": "tgls-train"',
    b'{"format": "tgls-validation"',
    b'{"format": "tgls-pairs"',
)
_FOLDERS = {"data": Path("data"), "artifacts": Path("artifacts"), "scratch": LOCAL}


@dataclass(frozen=True)
class Copy:
    kind: str  # data, artifacts, scratch, git, cache, remote, mlflow or model_cache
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
        with quiet_dvc(), Repo(str(root)) as repo:
            cache, names = repo.cache.local, {}
            try:
                names = _object_names(repo)
            except (OSError, BotoCoreError, ClientError) as error:
                self.note_unreached("DVC's history", error)
            wanted = sorted(
                oid
                for oid in {*cache.all(), *names}
                if not oid.endswith(".dir") and not names.get(oid, "").endswith(_NO_TEXT)
            )
            for oid in wanted:
                path = Path(cache.oid_to_path(oid))
                if path.exists() and self._check(path, str(path), oid):
                    self.copies.append(Copy("cache", str(path), names.get(oid)))
            suspects = {oid: names.get(oid) for oid in wanted if self._holds.get(oid, True)}
            for remote in repo.config["remote"]:
                try:
                    self._search_remote(repo, remote, suspects)
                except (UserError, DvcException, OSError, BotoCoreError, ClientError) as error:
                    self.note_unreached(f"the DVC remote {remote}", error)

    def search_runs(self, client: MlflowClient, versioned: Collection[str]) -> None:
        """Searches the files of MLflow's runs, even deleted ones, but for `versioned` folders."""
        experiments, token = our_experiments(client), None
        while experiments:
            runs = client.search_runs(experiments, run_view_type=ViewType.ALL, page_token=token)
            for run in runs:
                for name in _artifacts(client, run.info.run_id, None):
                    place = f"{run.info.artifact_uri}/{name}"
                    is_model, above = name.startswith(f"{PUBLISHED}/"), place.rpartition("/")[0]
                    if is_model and above in versioned:
                        continue
                    with tempfile.TemporaryDirectory() as folder:
                        path = Path(client.download_artifacts(run.info.run_id, name, folder))
                        if is_model and not self.sentence_keys.isdisjoint(read_learned(path)):
                            self.copies += [
                                Copy("mlflow", one, "a model with no version")
                                for one in (above, *_logged_models(client, run.info))
                            ]
                        elif not is_model and self._check(path, place):
                            self.copies.append(Copy("mlflow", place))
            if not (token := runs.token):
                return

    def note_unreached(self, what: str, error: Exception) -> None:
        cause = str(error).partition("\n")[0]
        self.unreached.append(f"{what}: {cause}")

    def _search_remote(self, repo: Repo, remote: str, suspects: dict[str, str | None]) -> None:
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


def _logged_models(client: MlflowClient, run: RunInfo) -> list[str]:
    models = client.search_logged_models([run.experiment_id], f"source_run_id = '{run.run_id}'")
    return [model.artifact_location for model in models]


def _artifacts(client: MlflowClient, run_id: str, folder: str | None) -> Iterator[str]:
    """Lists a run's files. For a published model, lists only its record of learned sentences."""
    is_model = Path(folder or "").parent.name == PUBLISHED
    for entry in client.list_artifacts(run_id, folder):
        if entry.is_dir and not is_model:
            yield from _artifacts(client, run_id, entry.path)
        elif not is_model or Path(entry.path).name == LEARNED_FILE:
            yield entry.path
