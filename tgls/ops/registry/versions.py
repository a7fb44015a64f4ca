"""The versions of one registered model, and what TGLS keeps with each."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from tgls.errors import UserError
from tgls.ops.registry.connection import (
    DOES_NOT_EXIST,
    open_existing_store,
    reaching_mlflow,
    tolerating,
)
from tgls.runtime.files import read_records
from tgls.store.forgotten import Forgotten

CHAMPION, CHALLENGER = "champion", "challenger"
MODEL_ID, TASK, COMMIT, ORIGIN = "tgls.model_id", "tgls.task", "tgls.commit", "tgls.origin"
BARRED, WITHDRAWN = "tgls.barred", "tgls.withdrawn"
# These lie among the run's files, in PUBLISHED/<model id>, so that serving never gets them.
PUBLISHED = "published"
LEARNED_FILE, PARAMS_FILE = "learned.jsonl", "params.yaml"
LEARNED = "tgls-learned"

_ADDRESS = re.compile(r"models:/([^/@:]+)(?:@([\w-]+)|/([0-9]{1,9}))")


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
        found: list[Version] = []
        token = None
        while True:
            page = self.client.search_model_versions(f"name = '{self.name}'", page_token=token)
            found += filter(None, map(_ours, page))
            if not (token := page.token):
                return sorted(found, key=lambda version: version.number)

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

    def side_folder(self, version: Version) -> str:
        if version.source.endswith("/pyfunc"):  # The first release put the model there too.
            return version.source.removesuffix("/pyfunc")
        run = self.client.get_run(str(version.run_id))
        return f"{run.info.artifact_uri}/{PUBLISHED}/{version.model_id}"

    def side_file(self, version: Version, name: str, folder: Path) -> Path:
        return self.download(f"{self.side_folder(version)}/{name}", folder)

    def learned_among(self, version: Version, keys: set[str]) -> set[str]:
        """Which of these sentence keys the version learned from."""
        if not keys:
            return set()
        with tempfile.TemporaryDirectory() as folder:
            return keys.intersection(
                read_learned(self.side_file(version, LEARNED_FILE, Path(folder)))
            )

    def is_barred(self, version: Version, forgotten: Forgotten) -> bool:
        """Whether it learned a forgotten sentence. The tag alone may be missing after an outage."""
        return BARRED in version.tags or bool(self.learned_among(version, set(forgotten.sentences)))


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


def write_tag(kind: str, fields: dict[str, Any]) -> str:
    """Without escapes for letters, since a tag holds only 5,000 characters on Postgres."""
    text = json.dumps({"format": kind, "version": 1, **fields}, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def read_tag(kind: str, key: str, text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
        found, version = fields.pop("format"), fields.pop("version")
    except (ValueError, KeyError, AttributeError, TypeError):
        found = version = None
    if found != kind:
        raise UserError(f"The registry's tag {key} is damaged.\nRestore or delete it in MLflow.")
    if version != 1:
        raise UserError(
            f"The registry's tag {key} has {kind} format version {version}, and this release "
            "reads up to version 1.\nUpgrade TGLS."
        )
    return fields


def _ours(found: ModelVersion) -> Version | None:
    # The id names a folder in the cache.
    if not re.fullmatch(r"[0-9a-f]{12}", found.tags.get(MODEL_ID, "")):
        return None
    number, description = int(found.version), found.description or ""
    return Version(found.name, number, str(found.source), found.run_id, found.tags, description)


def local_path(uri: str) -> Path | None:
    """Where an artifact lies, if that is on this machine's disk."""
    return Path(local_file_uri_to_path(uri)) if uri.startswith(("file:", "/")) else None


def read_learned(path: Path) -> Iterator[str]:
    for record in read_records(path, LEARNED, remedy="Delete that version in MLflow."):
        yield from record["keys"]
