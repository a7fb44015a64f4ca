"""Writes that a kill cannot leave half done, and versioned JSON and JSONL files."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tgls.errors import UserError

Record = dict[str, Any]

_REMAKE = "Make it again with `tgls run` or `dvc repro`."
# JSON lets them stand, and `str.splitlines` breaks at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name that becomes `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # Or a power cut could keep the name and lose the content.
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Has the files that another library wrote, and their names, survive a power cut."""
    for path in (*folder.rglob("*"), folder, folder.parent):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(settings: object, inputs: Iterable[Path] = ()) -> str:
    """A hash of JSON-like settings and of the contents of files and folders."""
    whole = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for root in inputs:
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if path.is_file():
                whole.update(file_digest(path).encode())
    return whole.hexdigest()[:16]


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def json_line(value: Mapping[str, Any]) -> str:
    """One line for every reader, without its ending."""
    return json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS)


def write_records(path: Path, kind: str, records: Iterable[Record], **header: object) -> None:
    """JSONL whose first line names the format and its version."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(json.dumps({"format": kind, "version": 1} | header) + "\n")
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def read_records(
    path: Path, kind: str, version: int = 1, *, remedy: str = _REMAKE
) -> Iterator[Record]:
    with _reading(path, remedy), path.open(encoding="utf-8") as file:
        _check_format(path, json.loads(file.readline()), kind, version, remedy)
        yield from map(json.loads, file)


def read_header(path: Path, kind: str, version: int = 1) -> Record:
    with _reading(path, _REMAKE), path.open(encoding="utf-8") as file:
        header = json.loads(file.readline())
    _check_format(path, header, kind, version, _REMAKE)
    return header


def read_document(path: Path, kind: str, version: int = 1, *, remedy: str = _REMAKE) -> Record:
    """A JSON object that holds its own `format` and `version`."""
    with _reading(path, remedy):
        document = json.loads(path.read_text(encoding="utf-8"))
    _check_format(path, document, kind, version, remedy)
    return document


@contextmanager
def _reading(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"{path} is missing.\n{remedy}") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is damaged ({error}).\n{remedy}") from None


def _check_format(path: Path, header: object, kind: str, newest: int, remedy: str) -> None:
    if not isinstance(header, dict) or header.get("format") != kind:
        raise UserError(f"{path} is not a {kind} file.\n{remedy}")
    if header.get("version") not in range(1, newest + 1):
        raise UserError(
            f"{path} has {kind} format version {header.get('version')}, and this release reads "
            f"up to version {newest}.\nUpgrade TGLS."
        )
