"""Bytes to lines, whatever the encoding and line ending."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from tgls.corpus.folders import PARQUET, WORKBOOKS, format_suffix
from tgls.corpus.limits import check_line, check_unpacked
from tgls.errors import UserError

_CHUNK_BYTES = 1 << 16
_SAVE_AS = "Save it as plain text with a sentence on each line, or as CSV or TSV, in UTF-8."
_UNPACK = "Unpack it, and name the file or folder inside. Only gzip is read as it is."
_REMEDY_BY_SUFFIX = {
    **dict.fromkeys((".ods", ".numbers", ".xlsb"), "Export the sheet as CSV or .xlsx."),
    **dict.fromkeys((".feather", ".arrow", ".db", ".sqlite"), "Export it as CSV or Parquet."),
    ".json": "Save it as JSON Lines, an object on each line, under a name that ends in .jsonl.",
    **dict.fromkeys((".xml", ".html", ".yaml", ".yml"), _SAVE_AS),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf"), _SAVE_AS),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".tar", ".tgz", ".7z"), _UNPACK),
}
_GZIP_START = b"\x1f\x8b"
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BINARY_STARTS = (b"PK\x03\x04", _GZIP_START, b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")
_UNDECODED = re.compile("[\udc80-\udcff]+")


def read_lines(path: Path | None) -> Iterator[str]:
    """Streams every line, empty ones included, without its ending. None is standard input."""
    if path is None:
        yield from _lines(cast(io.BufferedIOBase, sys.stdin.buffer), "standard input")
        return
    with open_bytes(path) as file:
        if (suffix := format_suffix(path)) in WORKBOOKS + PARQUET:
            raise UserError(
                f"{path} is a {suffix} table, where lines of text are needed.\n"
                "Save the column as plain text, with a text on each line."
            )
        if file.peek(2).startswith(_GZIP_START) and file.seekable():
            yield from _unpacked_lines(file, path)
        else:
            yield from _lines(file, str(path))


def open_bytes(path: Path) -> io.BufferedReader:
    """Says why, where the path is no file of a kind that can be read."""
    if path.is_dir():
        raise UserError(f"{path} is a folder.\nName a file inside it.")
    if not path.exists():
        raise UserError(
            f"{path} does not exist (looked in {path.absolute().parent}).\nCheck the path."
        )
    if remedy := _REMEDY_BY_SUFFIX.get(suffix := format_suffix(path)):
        raise UserError(f"{path} is a {suffix} file, which TGLS does not read.\n{remedy}")
    try:
        return path.open("rb")
    except OSError as error:
        raise UserError(
            f"{path} cannot be opened ({error.strerror}).\n"
            "Check its permissions, and close any program that holds it."
        ) from None


def _unpacked_lines(file: io.BufferedReader, path: Path) -> Iterator[str]:
    """Measures the content first, which is far quicker than reading its lines."""
    try:
        with gzip.GzipFile(fileobj=file) as unpacked:
            while unpacked.read(16 * _CHUNK_BYTES):
                check_unpacked(unpacked.tell(), path)
            unpacked.seek(0)
            yield from _lines(unpacked, str(path))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is damaged gzip ({error}).\nCopy or export it again.") from None


def _lines(file: io.BufferedIOBase, name: str) -> Iterator[str]:
    unfinished, done = "", 0
    for text in _decoded(file, name):
        if "\0" in text:
            line = done + text.count("\n", 0, text.index("\0")) + 1
            raise _not_text(name, f"line {line} has a NUL byte")
        check_line(len(unfinished) + len(text.partition("\n")[0]), name, done + 1)
        *lines, unfinished = (unfinished + text).split("\n")
        done += len(lines)
        yield from map(_mended, lines)
    # DOS tools end a file with Ctrl-Z.
    if last := _mended(unfinished).removesuffix("\x1a"):
        yield last


def _decoded(file: io.BufferedIOBase, name: str) -> Iterator[str]:
    """Text with "\\n" endings, as it arrives: `read1` does not wait for a pipe to fill."""
    chunk = file.read1(_CHUNK_BYTES)
    while 0 < len(chunk) < 4 and b"\n" not in chunk and (more := file.read1(_CHUNK_BYTES)):
        chunk += more
    if chunk.startswith(_BINARY_STARTS):
        raise _not_text(name, "it starts like an archive, a document or an image")
    encoding = _encoding(chunk)
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    characters = codecs.getincrementaldecoder(encoding)(errors)
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    try:
        while chunk:
            yield decoder.decode(chunk)
            chunk = file.read1(_CHUNK_BYTES)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{name} is damaged {encoding.upper()} ({error.reason}).\n{_SAVE_AS}"
        ) from None


def _encoding(start: bytes) -> str:
    for mark, encoding in _ENCODING_BY_MARK.items():
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in that every other byte of English text is zero.
    even, odd = start[::2], start[1::2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > 0.7 * len(high) and low.count(0) < 0.05 * len(low):
            return encoding
    return "utf-8"


def _mended(line: str) -> str:
    """Reads what was not UTF-8 as Windows-1252. Joined files mix the two, and repeat the BOM."""
    if line.isascii():
        return line
    return _UNDECODED.sub(_from_windows, line).lstrip("\ufeff")


def _from_windows(undecoded: re.Match[str]) -> str:
    return undecoded[0].encode("utf-8", "surrogateescape").decode("cp1252", "replace")


def _not_text(name: str, sign: str) -> UserError:
    return UserError(f"{name} holds binary data, not text: {sign}.\n{_SAVE_AS}")
