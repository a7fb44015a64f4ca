"""The versions of one registered model, and what TGLS keeps with each."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from tgls.errors import UserError
from tgls.ops.registry.connection import (
    DOES_NOT_EXIST,
    every_page,
    open_existing_store,
    reaching_mlflow,
    tolerating,
)
from tgls.runtime.files import read_records
from tgls.settings import Section
from tgls.store.forgotten import Forgotten
from tgls.store.manifest import MANIFEST_FILE

CHAMPION, CHALLENGER = "champion", "challenger"
MODEL_ID, TASK, COMMIT, ORIGIN = "tgls.model_id", "tgls.task", "tgls.commit", "tgls.origin"
BARRED, WITHDRAWN = "tgls.barred", "tgls.withdrawn"
DELETING = "tgls.deleting"  # This tag tells files that we deleted from files that are only away.
RECALLED = "tgls.recalled."  # and a number. It is the registered model's, so it outlives a version.
# A version's side files lie beside its pyfunc, so that serving never gets them. Without the tag
# SIDE they lie among the files of its run, in PUBLISHED/<model id>.
SIDE, PUBLISHED = "tgls.side_files", "published"
LEARNED_FILE, PARAMS_FILE = "learned.jsonl", "params.yaml"
MODEL_FOLDER = "artifacts/model"  # inside the pyfunc
LEARNED = "tgls-learned"

_ADDRESS = re.compile(r"models:/([^/@:]+)(?:@([\w-]+)|/([0-9]{1,9}))")

Content = TypeVar("Content", bound=Section)


class Lost(UserError):
    """A version's side files cannot be read, as after `mlflow gc` of the run that held them."""


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    source: str
    run_id: str | None
    tags: dict[str, str]
    description: str = ""

    @property
    def address(self) -> str:
        return f"models:/{self.name}/{self.number}"

    @property
    def model_id(self) -> str:
        return self.tags[MODEL_ID]

    @property
    def logged_model(self) -> str | None:
        """Its id. MLflow's SQL store does not keep that with a version, but the path has it."""
        found = re.search(r"/(m-[0-9a-f]+)/artifacts$", self.source)
        return found[1] if found else None


@dataclass(frozen=True)
class Registry:
    """One registered model. Use it inside `reaching_mlflow`."""

    client: MlflowClient
    name: str

    def model(self) -> RegisteredModel | None:
        with tolerating(DOES_NOT_EXIST):
            return self.client.get_registered_model(self.name)
        return None

    def aliases(self) -> dict[str, int]:
        model = self.model()
        return {alias: int(number) for alias, number in model.aliases.items()} if model else {}

    def versions(self) -> list[Version]:
        """The versions that TGLS published, oldest first."""
        found = every_page(self.client.search_model_versions, f"name = '{self.name}'")
        return sorted(filter(None, map(_ours, found)), key=lambda version: version.number)

    def get(self, which: int | str) -> Version:
        """Finds a version by its number or by an alias."""
        if (model := self.model()) is None:
            raise UserError(
                f'The registry has no model "{self.name}".\n'
                "Check the name and MLFLOW_TRACKING_URI, or run `tgls publish`."
            )
        number = which if isinstance(which, int) else model.aliases.get(which)
        if number is None:
            raise UserError(
                f'{self.name} has no alias "{which}" (it has: '
                f"{', '.join(sorted(model.aliases)) or 'none'}).\n"
                "`tgls publish` names a challenger, and `tgls promote` a champion."
            )
        with tolerating(DOES_NOT_EXIST):
            if version := _ours(self.client.get_model_version(self.name, str(number))):
                return version
        raise UserError(
            f"{self.name} has no version {number} that TGLS published.\n"
            "Give a number that `tgls publish` printed, or an alias such as champion."
        )

    def tag(self, version: Version, key: str, value: str) -> None:
        self.client.set_model_version_tag(self.name, str(version.number), key, value)

    def point(self, alias: str, number: int) -> None:
        self.client.set_registered_model_alias(self.name, alias, str(number))

    def recall(self, number: int) -> str:
        """Tells servers to stop serving a version, and returns its address."""
        self.client.set_registered_model_tag(self.name, f"{RECALLED}{number}", "true")
        return f"models:/{self.name}/{number}"

    def recalled(self) -> set[str]:
        """The addresses of the versions that nobody may serve."""
        tags = model.tags if (model := self.model()) else {}
        numbers = (key.removeprefix(RECALLED) for key in tags if key.startswith(RECALLED))
        return {f"models:/{self.name}/{number}" for number in numbers}

    def copies_of(self, version: Version) -> list[tuple[str, int]]:
        """The name and number of each version of another model that reads the same files."""
        sources = {version.address, version.source, f"models:/{version.logged_model}"}
        return [
            (one.name, int(one.version))
            for one in every_page(self.client.search_model_versions)
            if one.name != self.name and one.source in sources
        ]

    def storage(self, uri: str) -> ArtifactRepository:
        return get_artifact_repository(uri, tracking_uri=self.client.tracking_uri)

    def download(self, uri: str, folder: Path) -> Path:
        store = self.client.tracking_uri
        try:
            with reaching_mlflow():  # The network's errors are OSErrors too.
                return Path(download_artifacts(uri, dst_path=str(folder), tracking_uri=store))
        except OSError as error:
            raise UserError(
                f"Cannot copy {uri}: {error}.\n"
                f"Check that it still exists, and that {folder.parent} has room."
            ) from None

    def has_files(self, version: Version) -> bool:
        """A store that cannot be read raises an error, and does not pass for an empty one."""
        files = self.storage(version.source).list_artifacts(MODEL_FOLDER)
        return any(Path(file.path).name == MANIFEST_FILE for file in files)

    def side_folder(self, version: Version) -> str:
        if SIDE in version.tags:
            return side_folder_beside(version.source)
        if version.source.endswith("/pyfunc"):  # The first release put the model there too.
            return version.source.removesuffix("/pyfunc")
        with tolerating(DOES_NOT_EXIST):
            run = self.client.get_run(str(version.run_id))
            return f"{run.info.artifact_uri}/{PUBLISHED}/{version.model_id}"
        raise _lost(f"The run that published {version.address} is deleted")

    def side_file(self, side_folder: str, name: str, to: Path) -> Path:
        if name not in {
            Path(file.path).name for file in self.storage(side_folder).list_artifacts()
        }:
            raise _lost(f"{side_folder} has no {name}")
        return self.download(f"{side_folder}/{name}", to)

    def learned_among(self, side_folder: str, forgotten: Forgotten) -> set[str]:
        """The plain keys of the forgotten sentences that a model learned from."""
        with tempfile.TemporaryDirectory() as folder:
            keys = read_learned(self.side_file(side_folder, LEARNED_FILE, Path(folder)))
            try:
                return {key for key in keys if forgotten.stored_form(key) in forgotten.sentences}
            except UserError:
                raise _lost(f"{LEARNED_FILE} in {side_folder} cannot be read") from None

    def is_barred(self, version: Version, forgotten: Forgotten) -> bool:
        """Whether it learned a forgotten sentence. The tag alone may be missing after an outage."""
        if BARRED in version.tags:
            return True
        return bool(forgotten and self.learned_among(self.side_folder(version), forgotten))

    def bar(self, version: Version, forgotten: Forgotten) -> str | None:
        """Why deletion requests keep it from becoming the champion, if they do."""
        try:
            return (
                "learned from forgotten sentences" if self.is_barred(version, forgotten) else None
            )
        except Lost:
            return "has lost its record of what it learned, which may be forgotten sentences"


@contextmanager
def open_registry(root: Path, name: str) -> Iterator[Registry]:
    """Opens the model `name` in a store that exists. MLflow's failures become UserErrors."""
    with reaching_mlflow():
        yield Registry(open_existing_store(root), name)


def parse_address(address: str) -> tuple[str, int | str]:
    """The model's name, and a version's number or an alias."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise UserError(
            f'"{address}" is not a registry address.\n'
            "Write models:/NAME@ALIAS or models:/NAME/VERSION, such as models:/tgls@champion."
        )
    return found[1], found[2] or int(found[3])


def full_address(text: str, name: str) -> str:
    """Expands a bare number or alias to an address of the model `name`. Other text stays."""
    if re.fullmatch(r"[0-9]+", text):
        return f"models:/{name}/{text}"
    return f"models:/{name}@{text}" if re.fullmatch(r"[\w-]+", text) else text


def write_tag(kind: str, content: Section) -> str:
    """Without escapes for letters, since a tag holds only 5,000 characters on Postgres."""
    fields = {"format": kind, "version": 1, **content.model_dump(mode="json")}
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode()


def read_tag(kind: str, key: str, text: str, content: type[Content]) -> Content:
    with suppress(ValueError):  # It is not JSON, or its fields are wrong.
        match json.loads(text):
            case {"format": found, "version": 1, **fields} if found == kind:
                return content.model_validate(fields)
            case {"format": found, "version": version} if found == kind:
                raise UserError(
                    f"The registry's tag {key} has {kind} format version {version}, and this "
                    "release reads up to version 1.\nUpgrade TGLS."
                )
    raise UserError(f"The registry's tag {key} is damaged.\nRestore or delete it in MLflow.")


def _lost(problem: str) -> Lost:
    return Lost(f"{problem}.\n`tgls publish` the model again from its workspace.")


def _ours(found: ModelVersion) -> Version | None:
    # The id names a folder in the cache.
    if not re.fullmatch(r"[0-9a-f]{12}", found.tags.get(MODEL_ID, "")):
        return None
    number, description = int(found.version), found.description or ""
    return Version(found.name, number, str(found.source), found.run_id, found.tags, description)


def side_folder_beside(pyfunc: str) -> str:
    return f"{pyfunc.rpartition('/')[0]}/side"


def local_path(uri: str) -> Path | None:
    """Where an artifact lies, if that is on this machine's disk."""
    return Path(local_file_uri_to_path(uri)) if uri.startswith(("file:", "/")) else None


def read_learned(path: Path) -> Iterator[str]:
    for record in read_records(path, LEARNED, remedy="Delete that version in MLflow."):
        yield from record["keys"]
