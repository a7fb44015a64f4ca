"""Reads saved mail, .eml or .mbox, and text that is still encoded as mail is."""

import quopri
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_binary_file, policy
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any

from tgls.corpus.limits import check_line
from tgls.corpus.lines import decoded, open_bytes
from tgls.corpus.tables import Row, Table
from tgls.corpus.typed import as_text, parsing
from tgls.errors import UserError

_MAILBOX_START = b"From "
_HEADER = re.compile(rb"From |[A-Za-z][\w-]*:")
_MAILS_HEADER = re.compile(rb"^(?:from|subject|content-type):", re.IGNORECASE | re.MULTILINE)
_HEADERS_WITHIN_BYTES = 1 << 16
_SAVE_AGAIN = "Save it again from the mail program, or put its text in a CSV file."
_QUOTED_PRINTABLE = re.compile(
    r"=(?:[CD][0-9A-F]|[EF][0-9A-F]=[89AB][0-9A-F])=[89AB][0-9A-F]"  # a character of UTF-8
    r"|[A-Za-z]=92(?:s|t|d|m|re|ve|ll)\b"  # the apostrophe of Windows-1252
    r"|=0D=0A|[.,?!]=20\r?\n"
    r"|^.{70,74}[^=\n]=\r?\n(?=\w)",  # a line that was broken at 76 characters
    re.MULTILINE,
)
# Encoded text has no other "=", since that sign is itself written as =3D.
_PLAIN_EQUALS_SIGN = re.compile(r"=(?![89A-F][0-9A-F]|0[9ACD]|2[0E]|3D|46rom|\r?\n|\Z)")
_ESCAPED_FROM = re.compile("^>(?=From )", re.MULTILINE)  # so that the line starts no new mail


def read_mail(path: Path) -> Table:
    """A table with a row for each mail. Attachments are not read."""
    open_bytes(path).close()  # It says why, if the file cannot be read.
    if not _is_mail(path):
        raise UserError(f"{path} does not start with a mail's headers.\n{_SAVE_AGAIN}")
    return Table(path, ["subject", "body"], _rows(path))


def mail_texts(path: Path) -> Iterator[str]:
    """The subjects and bodies in a file that holds mail, whatever its name."""
    if _is_mail(path):
        yield from (cell for row in _rows(path) for cell in row.cells)


def unquoted_printable(text: str) -> str:
    """Reads "caf=C3=A9" as "café". Text with no sure sign of that encoding is left alone."""
    if "=" not in text or not _QUOTED_PRINTABLE.search(text) or _PLAIN_EQUALS_SIGN.search(text):
        return text
    return decoded(quopri.decodestring(text.encode(errors="replace")))


def _is_mail(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_HEADERS_WITHIN_BYTES).removeprefix(BOM_UTF8)
    return bool(_HEADER.match(start) and _MAILS_HEADER.search(start))


def _rows(path: Path) -> Iterator[Row]:
    with parsing(path, "mail", _SAVE_AGAIN):
        for number, message in enumerate(_messages(path), 1):
            part = message.get_body(("plain", "html"))
            body = "" if part is None else _ESCAPED_FROM.sub("", _text(part))
            check_line(len(body), path, number)
            yield Row(number, [as_text(str(message["subject"] or "")), body])


def _messages(path: Path) -> Iterator[Any]:
    """`mailbox` is not used, since it loses a mail that follows a byte order mark."""
    with open_bytes(path) as file:
        is_box = file.peek().removeprefix(BOM_UTF8).startswith(_MAILBOX_START)
        lines = (line.removeprefix(BOM_UTF8) for line in file)  # Joined files repeat the mark.
        for starts, own in groupby(lines, lambda line: is_box and line.startswith(_MAILBOX_START)):
            if not starts:
                mail = b"".join(own)
                has_gap = is_box and mail.endswith(b"\n\n")  # A blank line parts it from the next.
                content = BytesIO(mail[:-1] if has_gap else mail)
                yield message_from_binary_file(content, policy=policy.default)


def _text(part: Any) -> str:
    """Mail often declares no character set, or one that it is not in."""
    data, charset = part.get_payload(decode=True), part.get_content_charset("ascii")
    with suppress(LookupError, UnicodeError):
        return as_text(data.decode("cp1252" if charset == "iso-8859-1" else charset))
    return decoded(data)
