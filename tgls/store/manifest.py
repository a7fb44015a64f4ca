"""What a model folder says of itself. Reading it needs no torch."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from tgls.config import (
    BeamParams,
    FormalityParams,
    FreeObjectiveParams,
    GuardsParams,
    PluginParams,
    Positive,
    Precision,
    RankingParams,
    Section,
    TaskName,
    Wording,
    describe,
)
from tgls.errors import UserError
from tgls.runtime.files import file_digest, read_document, write_json

MANIFEST_FILE = "tgls.json"
GENERATOR, FLUENCY, ENTAILMENT, STYLE = "generator", "fluency", "entailment", "style"
ENCODER = "encoder"  # for free wording
VERSION = 2
NOT_FREE = (
    "This model was trained for close wording alone.\n"
    "Leave the wording out, or train one with `wording: free` in params.yaml."
)
_REMEDY = "Copy it again, or restore it with `tgls run` in its workspace."


class Manifest(Section):
    format: Literal["tgls-model"] = "tgls-model"
    version: Literal[1, 2] = 2
    task: TaskName = "paraphrase"
    precision: Precision
    decoding: BeamParams
    ranking: RankingParams
    guards: GuardsParams
    free: FreeObjectiveParams | None = None
    tries: tuple[Positive, ...] = ()  # free wording's beams for each rewrite wanted, try by try
    bans: dict[str, tuple[str, ...]] = {}  # noqa: RUF012  # as in `Feedback`
    formality: FormalityParams | None = None
    plugins: PluginParams = PluginParams(scorers=(), edits={}, guards=())
    files: dict[str, str] = {}  # noqa: RUF012  # the SHA-256 of each other file

    @property
    def wording(self) -> Wording:
        return "free" if self.free else "close"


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
    path = folder / MANIFEST_FILE
    if not path.is_file():
        problem = f"it has no {MANIFEST_FILE}" if folder.exists() else "it does not exist"
        raise UserError(
            f"{folder} is not a TGLS model: {problem}.\n"
            "Give the folder artifacts/model that `tgls run` or `dvc repro` makes."
        )
    try:
        return Manifest.model_validate(read_document(path, "tgls-model", VERSION, remedy=_REMEDY))
    except ValidationError as error:
        raise UserError(f"{path} is damaged:\n{describe(error)}\n{_REMEDY}") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Comes last, since it vouches for the files that are in the folder now."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    files = {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}
    files.pop(MANIFEST_FILE, None)
    write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json") | {"files": files})


@_permitted()
def check_files(folder: Path, manifest: Manifest) -> None:
    """Weights with a few wrong bytes would load, and then write nonsense."""
    for name, expected in manifest.files.items():
        if not (folder / name).is_file():
            raise UserError(f"The model in {folder} lacks {name}.\n{_REMEDY}")
        if file_digest(folder / name) != expected:
            raise UserError(f"The model in {folder} is damaged: {name} has changed.\n{_REMEDY}")


def model_id(folder: Path) -> str:
    """The same for two folders only if their settings and weights are."""
    read_manifest(folder)
    return hashlib.sha256((folder / MANIFEST_FILE).read_bytes()).hexdigest()[:12]
