"""Whatever is in the input, nothing crashes, no line shifts and nothing is damaged."""

import io
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tgls
from tgls.cli.main import main
from tgls.corpus.rows import read_rows, write_rows
from tgls.stages.layout import MODEL

SPECIAL = [
    "<|endoftext|>",
    "<mask>",
    "<s>",
    "</s>",
    "<pad>",
    "🍵",
    "👩‍🔬",
    "抹茶",
    "привет",
    "שלום",
]
WORDS = ["How", "do", "I", "reset", "my", "password", "u", "dont", "lol", "?", ".", "...", '"', "-"]
ODD = st.text(
    st.characters(exclude_characters="\n\r\0\ufeff", exclude_categories=["Cs"]), max_size=3
)
CONTROL = st.sampled_from(["\t", "\x07", "\x0b", "\x1b[0m", "\x85", "\u2028", "\u202e", "a\ufeff"])
PIECES = st.one_of(*[st.sampled_from(WORDS)] * 4, st.sampled_from(SPECIAL), ODD, CONTROL)
LINES = st.lists(st.lists(PIECES, max_size=8).map(" ".join), max_size=6)


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


@pytest.fixture(scope="module", params=["paraphraser", "formaliser"])
def rewriter(request):
    return tgls.load(request.getfixturevalue(request.param) / MODEL)


@seeded(25)
@given(lines=LINES)
def test_odd_text_keeps_its_place_and_its_odd_parts(rewriter, lines):
    results = rewriter.rewrite(lines, n=2)
    assert [result.source for result in results] == lines
    for result in results:
        for text in (rewrite.text for rewrite in result.rewrites):
            assert text.strip() and "\n" not in text and "\r" not in text
            for part in (*SPECIAL, "\ufffd", "\t"):
                assert text.count(part) == result.source.count(part)


@seeded(6)
@given(lines=LINES)
def test_the_command_gives_a_line_for_each_line(rewriter, lines, tmp_path_factory):
    file = tmp_path_factory.mktemp("lines") / "in.txt"
    file.write_bytes("".join(f"{line}\n" for line in ["first line", *lines]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tgls, "load", lambda *_, **__: rewriter)
        patch.setattr(sys, "stdout", out := io.StringIO())
        assert main(["rewrite", "model", str(file)]) == 0
    expected = [result.text for result in rewriter.rewrite(lines)]
    assert out.getvalue().split("\n")[1:] == [*expected, ""]


def test_rewrite_answers_before_it_has_read_everything(rewriter, monkeypatch, capsys):
    answered_at_each_read = []

    def lines(_):
        for _ in range(6):
            answered_at_each_read.append(capsys.readouterr().out.count("\n"))
            yield "How do I pay?"

    monkeypatch.setattr(tgls, "load", lambda *_, **__: rewriter)
    monkeypatch.setattr("tgls.cli.options.read_lines", lines)
    monkeypatch.setattr("tgls.cli.rewrite.LINES_AT_ONCE", 2)
    assert main(["rewrite", "model", "file"]) == 0
    assert answered_at_each_read == [0, 0, 2, 0, 2, 0]


@seeded(25)
@given(start=st.sampled_from("=+-@"), rest=st.text("SUM(A1)|'\" ,=cmd", min_size=1, max_size=8))
def test_a_formula_stays_text_in_a_table_that_we_write(start, rest, tmp_path_factory):
    cell, path = f"{start}A{rest}z", tmp_path_factory.mktemp("table") / "out.csv"
    write_rows(path, ["text", "label"], [[cell, "a"]])
    assert path.read_text(encoding="utf-8-sig").splitlines()[1].lstrip('"').startswith("'")
    assert read_rows(path, ["text"]).rows == [[cell, "a"]]
