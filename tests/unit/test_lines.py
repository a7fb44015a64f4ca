import gzip
import io
import os
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.corpus.lines import read_lines
from tgls.errors import UserError

LINES = ["Is the café’s card valid?", "", "  Why £20? "]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_endings_give_the_same_lines(tmp_path, encoding, ending):
    path = tmp_path / "in.txt"
    path.write_bytes((ending.join(LINES) + ending).encode(encoding))
    assert list(read_lines(path)) == LINES == list(read_lines(path, keep_controls=True))


@pytest.mark.parametrize(
    "line",
    [
        "Is the café open?",
        "It’s late.",
        "Why £20?",
        "Why €20?",
        "“Pending” means what?",
        "Well…",
        "Voilà",
        "½ price",
        "Acme™ kit",
    ],
)
@pytest.mark.parametrize("above", [0, 2, 20_000])
def test_a_lone_accent_or_sign_is_read_in_a_short_file_and_late_in_a_long_one(
    tmp_path, line, above
):
    """A detector that sees only a sample of the file misreads these."""
    lines, path = ["Where is my order?"] * above + [line], tmp_path / "in.txt"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        path.write_bytes("\n".join(lines).encode(encoding))
        assert list(read_lines(path)) == lines, encoding


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\nb", ["a", "b"]),
        (b"caf\xe9\x1a", ["café"]),
        ("a\u2028b\x0cc\x85d\n".encode(), ["a\u2028b\x0cc\x85d"]),
        (b"caf\xe9\n\xef\xbb\xbfcaf\xc3\xa9\n", ["café", "café"]),
        (b"a" * 65535 + b"\r\nb", ["a" * 65535, "b"]),
        (b"a" * 65535 + "é".encode(), ["a" * 65535 + "é"]),
    ],
    ids=["empty", "blank", "unended", "ctrl-z", "separators", "joined", "cut-crlf", "cut-letter"],
)
def test_edges(tmp_path, data, lines):
    path = tmp_path / "in.txt"
    path.write_bytes(data)
    assert list(read_lines(path)) == lines


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"))))
def test_any_lines_come_back_from_standard_input(lines):
    data = "".join(f"{line}\n" for line in lines).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert list(read_lines(None)) == lines


def test_a_stray_byte_spoils_no_other_line(tmp_path):
    good = "It’s a café 🍵"
    (tmp_path / "in.txt").write_bytes(f"{good}\n".encode() + b"at \xa35\n" + good.encode())
    assert list(read_lines(tmp_path / "in.txt")) == [good, "at £5", good]


def test_stray_controls_can_stay_in_their_lines(tmp_path):
    (tmp_path / "in.txt").write_bytes(b"one a\rb\ntwo\r\nbad\0x\nlast")
    found = read_lines(tmp_path / "in.txt", keep_controls=True)
    assert list(found) == ["one a\rb", "two", "bad\0x", "last"]


@pytest.mark.parametrize("data", [bytes(100), random.Random(0).randbytes(4000)], ids=["0", "any"])
def test_binary_data_is_refused_even_where_controls_stay(tmp_path, data):
    (tmp_path / "in.txt").write_bytes(data)
    with pytest.raises(UserError, match="binary data"):
        next(read_lines(tmp_path / "in.txt", keep_controls=True))


def test_a_line_of_half_a_megabyte_comes_back_as_it_was(tmp_path):
    line = ' =a,\t"é" ' * 50_000
    (tmp_path / "in.txt").write_text(f"a\n{line}\nb\n", encoding="utf-8")
    assert list(read_lines(tmp_path / "in.txt")) == ["a", line, "b"]


def test_a_line_arrives_before_the_pipe_closes(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(b"a\n")
        assert next(read_lines(None)) == "a"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("in.xlsx", b"PK\x03\x04", "where lines of text are needed"),
        ("in.ods", b"PK\x03\x04", "Export the sheet as CSV"),
        ("in.JSON", b"[]", r"is a \.json file"),
        ("in.tar.gz", gzip.compress(b"a", mtime=0), "Unpack it"),
        ("in.txt.gz", gzip.compress(b"a\nb\n", mtime=0)[:-6], "damaged gzip"),
        ("in.csv", b"PK\x03\x04", "binary data"),
        ("in.txt", b"first line\nsecond\0line\n", "line 2 has a NUL byte"),
        ("in.txt", "abc".encode("utf-16")[:-1], "damaged UTF-16"),
    ],
)
def test_other_formats_are_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / name))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        list(read_lines(tmp_path / "none.txt"))
    with pytest.raises(UserError, match="is a folder"):
        list(read_lines(tmp_path))
