import gzip
import sqlite3
from contextlib import closing

import pytest

from tgls.corpus.rows import write_rows
from tgls.errors import UserError
from tgls.ops.forget.stored_texts import texts_in

TEXT = 'Is "Ada Quill", who paid <5 euros, still a member?'


def texts(path):
    return [text.strip() for text in texts_in(path)]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_a_cell_is_found_in_a_table_that_has_lost_its_name(tmp_path, suffix):
    write_rows(tmp_path / f"t.{suffix}", ["id", "note"], [["1", "Hello"], ["2", TEXT]])
    assert TEXT in texts((tmp_path / f"t.{suffix}").rename(tmp_path / "0f3a"))


def test_a_line_is_found_in_gzip_and_utf16_and_after_a_stray_quote(tmp_path):
    lines = '"Well, then\n' + ("x" * 1000 + "\n") * 140 + TEXT
    for content in (gzip.compress(lines.encode()), lines.encode("utf-16")):
        (tmp_path / "0f3a").write_bytes(content)
        assert TEXT in texts(tmp_path / "0f3a")


def test_a_sentence_is_found_in_a_page_that_marks_up_its_words(tmp_path):
    cell = "Is &quot;Ada <del>Quill</del>&quot;, who paid &lt;5 euros, still a member?"
    (tmp_path / "report.html").write_text(f"<table><tr><td>1</td><td>{cell}</td></tr></table>")
    assert TEXT in texts(tmp_path / "report.html")


def test_a_number_is_found_in_a_cell_of_its_own(tmp_path):
    (tmp_path / "0f3a").write_text('{"account": 44719920, "other": 44719921.0}')
    assert {"44719920", "44719921"} <= set(texts(tmp_path / "0f3a"))


def test_a_sentence_is_found_in_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "x.db")) as database, database:
        database.execute("CREATE TABLE results (n, source)")
        database.execute("INSERT INTO results VALUES (1, ?)", [TEXT])
    assert TEXT in texts(tmp_path / "x.db")


def test_weights_hold_no_text_and_an_unknown_format_is_not_taken_for_clean(tmp_path):
    (tmp_path / "weights").write_bytes((10).to_bytes(8, "little") + b'{"w": {}}\0\1')
    assert texts(tmp_path / "weights") == []
    (tmp_path / "scan").write_bytes(b"%PDF-1.7")
    with pytest.raises(UserError):
        texts(tmp_path / "scan")
