"""Whatever is in the input, nothing crashes, no line shifts and nothing is damaged."""

import io
import sys
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tgls
from tgls.cli.main import main
from tgls.corpus.rows import read_rows, write_rows
from tgls.models.draft import Draft
from tgls.store.layout import MODEL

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
CONTROLS = ["\t", "\r", "\0", "\x07", "\x0b", "\x1b[0m", "\x85", "\u2028", "\u202e", "a\ufeff"]
ODD = st.text(st.characters(exclude_characters="\n\ufeff", exclude_categories=["Cs"]), max_size=3)
CONTROL = st.sampled_from(CONTROLS)
PIECES = st.one_of(*[st.sampled_from(WORDS)] * 4, st.sampled_from(SPECIAL), ODD, CONTROL)
LINES = st.lists(st.lists(PIECES, max_size=8).map(" ".join), max_size=6)


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


@pytest.fixture(scope="module", params=["paraphraser", "formaliser"])
def rewriter(request):
    return tgls.load(request.getfixturevalue(request.param) / MODEL)


def odd_characters(text):
    return sorted(c for c in text if not (c.isascii() and c.isprintable()) and c not in "‘’“”…")


def assert_undamaged(results, lines):
    assert [result.source for result in results] == lines
    for result in results:
        for text in (rewrite.text for rewrite in result.rewrites):
            assert text.strip() and odd_characters(text) == odd_characters(result.source)
            assert all(text.count(part) == result.source.count(part) for part in SPECIAL)


@seeded(25)
@given(lines=LINES)
@example(lines=["How ß"])
def test_odd_text_keeps_its_place_and_its_odd_parts(rewriter, lines):
    assert_undamaged(rewriter.rewrite(lines, n=2), lines)


def rewritten_by(draft, part, rewriter, monkeypatch):
    """A tiny model may offer no rewrite at all, so here the draft is given."""
    lines = [f"How do I reset my {part} password? i dont know."]
    monkeypatch.setattr(
        rewriter._writers[rewriter.wording].generator,
        "drafts",
        lambda sources, *_: [[Draft(draft(source), -1.0)] for source in sources],
    )
    results = rewriter.rewrite(lines, n=2)
    assert_undamaged(results, lines)
    return results[0].rewrites


@pytest.mark.parametrize("rewriter", ["paraphraser"], indirect=True)
@pytest.mark.parametrize("part", [*SPECIAL, *CONTROLS], ids=ascii)
def test_a_rewrite_keeps_an_odd_part(rewriter, part, monkeypatch):
    assert rewritten_by(
        lambda text: text.replace(" do I reset ", " can I change "), part, rewriter, monkeypatch
    )


@pytest.mark.parametrize("part", [*SPECIAL, *CONTROLS], ids=ascii)
def test_no_rewrite_comes_of_losing_an_odd_part(rewriter, part, monkeypatch):
    def draft(text):
        return text.replace(" do I reset ", " can I change ").replace(f"{part} ", "")

    rewritten_by(draft, part, rewriter, monkeypatch)


@seeded(6)
@given(lines=LINES)
@example(lines=["one a\rb", "two", "bad\0x", "\0", "last"])
def test_the_command_gives_a_line_for_each_line(rewriter, lines, tmp_path_factory):
    file = tmp_path_factory.mktemp("lines") / "in.txt"
    file.write_bytes("".join(f"{line}\r\n" for line in ["first line", *lines]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tgls, "load", lambda *_, **__: rewriter)
        patch.setattr(sys, "stdout", out := io.StringIO())
        assert main(["rewrite", "model", str(file)]) == 0
    expected = [result.text for result in rewriter.rewrite(lines)]
    assert out.getvalue().split("\n")[1:] == [*expected, ""]


def test_rewrite_answers_what_has_arrived_before_it_waits_for_more(rewriter, monkeypatch, capsys):
    arrivals = iter([b"How do I pay?\n", b"How do I pay?\n" * 3 + b"How do", b" I pay?\n", b""])
    answered_before_each_read = []

    def read1(_):
        answered_before_each_read.append(capsys.readouterr().out.count("\n"))
        return next(arrivals)

    monkeypatch.setattr(tgls, "load", lambda *_, **__: rewriter)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(read1=read1)))
    assert main(["rewrite", "model"]) == 0
    assert answered_before_each_read == [0, 1, 3, 1]


@seeded(25)
@given(start=st.sampled_from("=+-@"), rest=st.text("SUM(A1)|'\" ,=cmd", min_size=1, max_size=8))
def test_a_formula_stays_text_in_a_table_that_we_write(start, rest, tmp_path_factory):
    cell, path = f"{start}A{rest}z", tmp_path_factory.mktemp("table") / "out.csv"
    write_rows(path, ["text", "label"], [[cell, "a"]])
    assert path.read_text(encoding="utf-8-sig").splitlines()[1].lstrip('"').startswith("'")
    assert read_rows(path, ["text"]).rows == [[cell, "a"]]
