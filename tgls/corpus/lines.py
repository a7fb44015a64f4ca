"""Reads a file or a pipe as lines of text, whatever its encoding and line endings."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import cast

import chardet

from tgls.corpus.folders import PARQUET, SAVE_AS, WORKBOOKS, format_suffix, refuse_unread_format
from tgls.corpus.limits import check_line, check_unpacked
from tgls.errors import UserError

_CHUNK_BYTES = 1 << 16
_GZIP_START = b"\x1f\x8b"
_BINARY_STARTS = (b"PK\x03\x04", _GZIP_START, b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NARROW, _WIDE = ("utf-8", "cp1252"), ("utf-16", "utf-16-le", "utf-16-be", "utf-32")


def read_lines(path: Path | None, *, keep_controls: bool = False) -> Iterator[str]:
    """Streams every line, empty ones included, without its ending. None is standard input.

    `keep_controls` is for lines that must match others one for one: a stray NUL is then text, and
    so is a CR among lines that end with LF.
    """
    return chain.from_iterable(read_ready_lines(path, keep_controls=keep_controls))


def read_ready_lines(path: Path | None, *, keep_controls: bool) -> Iterator[list[str]]:
    """Streams the same lines as `read_lines`, as many at a time as have arrived."""
    if path is None:
        stdin = cast(io.BufferedIOBase, sys.stdin.buffer)
        yield from _lines(stdin, "standard input", keep_controls)
        return
    with open_bytes(path) as file:
        if (suffix := format_suffix(path)) in WORKBOOKS + PARQUET:
            raise UserError(
                f"{path} is a {suffix} table, where lines of text are needed.\n"
                "Save the column as plain text, with a text on each line."
            )
        if file.peek(2).startswith(_GZIP_START) and file.seekable():
            yield from _unpacked_lines(file, path, keep_controls)
        else:
            yield from _lines(file, str(path), keep_controls)


def open_bytes(path: Path) -> io.BufferedReader:
    """Opens a file, or raises an error that says why it cannot be read."""
    if path.is_dir():
        raise UserError(f"{path} is a folder.\nName a file inside it.")
    if not path.exists():
        raise UserError(
            f"{path} does not exist (looked in {path.absolute().parent}).\nCheck the path."
        )
    refuse_unread_format(path)
    try:
        return path.open("rb")
    except OSError as error:
        raise UserError(
            f"{path} cannot be opened ({error.strerror}).\n"
            "Check its permissions, and close any program that holds it."
        ) from None


def decoded(data: bytes) -> str:
    """Reads UTF-8 if it is valid, even by chance, and otherwise all of it as Windows-1252."""
    return data.decode(_encoding(data, _NARROW), "replace")


def _unpacked_lines(
    file: io.BufferedReader, path: Path, keep_controls: bool
) -> Iterator[list[str]]:
    """Reads gzip. It checks the unpacked size first, which is far quicker than reading lines."""
    try:
        with gzip.GzipFile(fileobj=file) as unpacked:
            while unpacked.read(16 * _CHUNK_BYTES):
                check_unpacked(unpacked.tell(), path)
            unpacked.seek(0)
            yield from _lines(unpacked, str(path), keep_controls)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is damaged gzip ({error}).\nCopy or export it again.") from None


def _lines(file: io.BufferedIOBase, name: str, keep_controls: bool) -> Iterator[list[str]]:
    unfinished, done = "", 0
    for text in _chunks(file, name, keep_controls):
        if "\0" in text and (not keep_controls or (not done and _is_binary(text))):
            line = done + text.count("\n", 0, text.index("\0")) + 1
            raise _not_text(name, f"line {line} has a NUL byte")
        check_line(len(unfinished) + len(text.partition("\n")[0]), name, done + 1)
        *lines, unfinished = (unfinished + text).split("\n")
        done += len(lines)
        yield list(map(_decoded_line, lines))
    # DOS tools end a file with Ctrl-Z.
    if last := _decoded_line(unfinished.removesuffix("\x1a")):
        yield [last]


def _is_binary(start: str) -> bool:
    return len(_CONTROLS.findall(start)) > max(32, len(start) / 20)


def _chunks(file: io.BufferedIOBase, name: str, keep_controls: bool) -> Iterator[str]:
    """Streams text with "\\n" endings as it arrives, without waiting for a pipe to fill."""
    chunk = file.read1(_CHUNK_BYTES)
    if chunk and b"\n" not in chunk:
        chunk += file.readline(_CHUNK_BYTES)
    if chunk.startswith(_BINARY_STARTS):
        raise _not_text(name, "it starts like an archive, a document or an image")
    encoding, errors = _encoding(chunk, _NARROW + _WIDE), "strict"
    if encoding not in _WIDE:  # Joined exports mix encodings, so each line is decoded by itself.
        encoding, errors = "ascii", "surrogateescape"
    characters = codecs.getincrementaldecoder(encoding)(errors)
    cr_ends_lines = not keep_controls or (b"\r" in chunk and b"\n" not in chunk)
    decoder = io.IncrementalNewlineDecoder(characters, translate=cr_ends_lines)
    try:
        while chunk:
            yield decoder.decode(chunk).replace("\r\n", "\n")
            chunk = file.read1(_CHUNK_BYTES)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{name} is damaged {encoding.upper()} ({error.reason}).\n{SAVE_AS}"
        ) from None


def _decoded_line(line: str) -> str:
    if _UNDECODED.search(line):
        line = decoded(line.encode("ascii", "surrogateescape"))
    return line.lstrip("\ufeff")  # Joined files repeat the mark.


def _encoding(data: bytes, known: tuple[str, ...]) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=known)
    return (found["encoding"] or "cp1252").lower()


def _not_text(name: str, sign: str) -> UserError:
    return UserError(f"{name} holds binary data, not text: {sign}.\n{SAVE_AS}")
