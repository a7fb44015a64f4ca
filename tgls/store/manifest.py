"""What a model folder says of itself. Reading it needs no torch."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from tgls.errors import UserError
from tgls.runtime.environment import cache_root
from tgls.runtime.files import file_digest, read_document, write_json
from tgls.settings import (
    STARTER,
    GuardsParams,
    PluginParams,
    Positive,
    Precision,
    Section,
    TaskName,
    Weight,
    Wording,
    describe,
)

MANIFEST_FILE = "tgls.json"
GENERATOR, CRITIC = "generator", "critic"
VERSION = 3
NOT_FREE = (
    "This model was trained for close wording alone.\n"
    "Leave the wording out, or train one with `wording: free` in params.yaml."
)


class Attempt(Section):
    """One beam search."""

    prompt: str
    beams: Positive


class Manifest(Section):
    format: Literal["tgls-model"] = "tgls-model"
    version: Literal[3] = 3
    task: TaskName = "paraphrase"
    precision: Precision
    generator: Literal["seq2seq", "causal"]
    vocabulary: Positive | None = None  # the tokens that a causal generator's output is cut to
    attempts: dict[Wording, Annotated[tuple[Attempt, ...], Field(min_length=1)]] = Field(
        min_length=1
    )
    likelihood: Weight
    slight_changes: bool = True  # whether a sentence with no rewording may get a slighter change
    guards: GuardsParams
    bans: dict[str, tuple[str, ...]] = {}  # noqa: RUF012  # as in `Feedback`
    plugins: PluginParams = PluginParams()
    files: dict[str, str] = {}  # noqa: RUF012  # the SHA-256 of each other file

    @property
    def wording(self) -> Wording:
        return "free" if "free" in self.attempts else "close"

    @property
    def beams(self) -> int:
        """Of the widest attempt in its own wording."""
        return max(attempt.beams for attempt in self.attempts[self.wording])


def remedy_for(folder: Path) -> str:
    """What to do when a model's folder, or a part of one, is damaged."""
    if _is_built(folder):
        return f"Delete {cache_root() / STARTER}. The next use builds it again."
    return "Copy it again, or restore it with `tgls run` in its workspace."


def _is_built(folder: Path) -> bool:
    return folder.is_relative_to(cache_root() / STARTER)


@contextmanager
def _permitted() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise UserError(
            f"You may not read {error.filename}.\n"
            "Have its owner run `chmod -R a+rX` on the model's folder."
        ) from None


@_permitted()
def read_manifest(folder: Path) -> Manifest:
    path, remedy = folder / MANIFEST_FILE, remedy_for(folder)
    if not path.is_file() and not _is_built(folder):
        problem = f"it has no {MANIFEST_FILE}" if folder.exists() else "it does not exist"
        raise UserError(
            f"{folder} is not a TGLS model: {problem}.\n"
            "Give starter:paraphrase, or the folder artifacts/model that `tgls run` makes."
        )
    stored = read_document(path, "tgls-model", VERSION, remedy=remedy)
    try:
        if stored["version"] < VERSION:
            from tgls.migrations.manifest import migrate_manifest

            stored = migrate_manifest(stored)
        return Manifest.model_validate(stored)
    except (KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error!r}).\n{remedy}") from None
    except ValidationError as error:
        raise UserError(f"{path} is damaged:\n{describe(error)}\n{remedy}") from None


def stored_version(folder: Path) -> int:
    """The format that the folder has on disk, which a server must be able to read."""
    read_manifest(folder)
    return read_document(folder / MANIFEST_FILE, "tgls-model", VERSION)["version"]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Comes last, since it vouches for the files that are in the folder now."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    files = {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}
    files.pop(MANIFEST_FILE, None)
    write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json") | {"files": files})


@_permitted()
def check_files(folder: Path, manifest: Manifest) -> None:
    """Weights with a few wrong bytes would load, and then write nonsense."""
    remedy = remedy_for(folder)
    for name, expected in manifest.files.items():
        if not (folder / name).is_file():
            raise UserError(f"The model in {folder} lacks {name}.\n{remedy}")
        if file_digest(folder / name) != expected:
            raise UserError(f"The model in {folder} is damaged: {name} has changed.\n{remedy}")


def model_id(folder: Path) -> str:
    """The same for two folders only if their settings and weights are."""
    read_manifest(folder)
    return hashlib.sha256((folder / MANIFEST_FILE).read_bytes()).hexdigest()[:12]
