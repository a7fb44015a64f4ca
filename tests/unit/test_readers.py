import csv
import io

import pytest
from columns import read_columns
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.corpus.readers import read_examples, read_placed
from tgls.errors import UserError
from tgls.text.pair import Example

TEXTS = ["Where is it?", "Why, then?"]


def read_texts(path, column):
    return (text for text, _, _ in read_placed(path, column))


@pytest.fixture
def saved(tmp_path):
    def save(suffix, text):
        path = tmp_path / f"in.{suffix}"
        path.write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("txt", "Where is it?\nWhy, then?\n"),
        ("txt", "id\tText\n1\tWhere is it?\n2\tWhy, then?\n"),
        ("txt", 'id,text\n1,Where is it?\n2,"Why, then?"\n'),
        ("csv", '\ufeffid, QUESTION \r\n1, Where is it? \r\n2, "Why, then?" \r\n'),
        ("txt", 'Ticket ID,Question\n1,Where is it?\n2,"Why, then?"\n'),
        ("txt", 'May export\nid, question\n1, Where is it?\n2, "Why, then?"\n'),
        ("csv", 'Support export,May 2025,Acme\nid,tag,body\n1,a,Where is it?\n2,b,"Why, then?"'),
        ("csv", 'Ticket,Ticket,Content\nid,Date of sale,body\n1,,Where is it?\n2,,"Why, then?"'),
        ("jsonl", '{"text": "Where is it?"}\n{"Text": "Why, then?"}'),
        ("csv", "id;text\n1;Where is it?\n2;Why, then?\n"),
        ("csv", "sep=:\nid:text\n1:Where is it?\n2:Why, then?\n"),
        ("csv", "Questions;\nExported;May\n;\nid;text\n1;Where is it?\n;\n\n2;Why, then?"),
        ("csv", 'id,text,\n1,Where is it?\nid,text,\n2,"Why, then?",,\n'),
        ("csv", ',asked\n0,Where is it?\n1,"Why, then?"\n'),
        ("csv", '```csv\nid,text\n1,Where is it?\n2,"Why, then?"\n```\n'),
        ("csv", "asked\nWhere is it?\nWhy, then?\n"),
        ("csv", 'Where is it?\n"Why, then?"\n'),
        ("csv", 'May report\n""\nasked\nWhere is it?\n"Why, then?"\n'),
        ("csv", '# Exported: May\nasked\nWhere is it?\n"Why, then?"\n'),
        ("tsv", 'id\ttext\n1\tWhere is it?\n2\t"Why, then?"\n'),
        ("tsv", '"id"\t"text"\n1\t"Where is it?"\n2\t"Why, then?"\n'),
        ("tsv", 'id,text\n1,Where is it?\n2,"Why, then?"\n'),
        ("jsonl", '{"id": 1, "Text": "Where is it?"}\r\n\r\n{"Text": "Why, then?", "new": [1]}'),
        ("jsonl", '"Where is it?"\n"Why, then?"\n'),
        ("jsonl", '```json\n// May\n{"text": "Where is it?"},\n{"text": "Why, then?"},\n```\n'),
        ("ndjson", '[\n {\n  "text": "Where is it?"\n },\n {\n  "text": "Why, then?"\n }\n]'),
    ],
)
def test_files_as_people_save_them(saved, suffix, text):
    assert list(read_texts(saved(suffix, text), None)) == TEXTS


@pytest.mark.parametrize("header", ["text\n", "asked\n", ""])
def test_the_commas_of_sentences_make_no_columns(saved, header):
    texts = ["Where is it?", "Hi, where is it?", "Sorry, I paid twice.", "Well, why?", "So, how?"]
    assert list(read_texts(saved("csv", header + "\n".join(texts)), None)) == texts


def test_a_plain_line_that_ends_like_a_header_is_a_line(saved):
    texts = ["Hi, question", "Hi, where is it?", "Well, why?", "Where is it?"]
    assert list(read_texts(saved("txt", "\n".join(texts)), None)) == texts


def test_keys_that_one_record_has_together_stay_apart(saved):
    path = saved("jsonl", '{"text": "a"}\n{"text": "b", "Text": "c"}')
    with pytest.raises(UserError, match='2 columns named "text"'):
        list(read_texts(path, "text"))


def test_a_quote_typed_into_a_spreadsheets_tsv_changes_no_other_row(saved):
    path = saved("tsv", 'id\ttext\n1\t"a ""b"" c"\n2\ta 5" nail\n')
    assert list(read_texts(path, None)) == ['a "b" c', 'a 5" nail']


@pytest.mark.parametrize(
    "cells",
    [['"Pending" means what?', "b"], ['"Hello"', "b"], ['"Open', 'shut"'], ['"a, b"', 'a 5" nail']],
)
def test_a_quote_is_text_in_unquoted_tsv(saved, cells):
    path = saved("tsv", "text\tid\n" + "".join(f"{cell}\t1\n" for cell in cells))
    assert list(read_texts(path, None)) == cells


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.text('ab ,;"\n', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, texts, delimiter, quoting):
    out = io.StringIO()
    rows = [("id", "text"), *enumerate(texts)]
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(out.getvalue().encode())
    assert list(read_texts(path, None)) == texts


@pytest.mark.parametrize(("late", "text"), [('"a\n""b"""', 'a\n"b"'), ('"a" b', '"a" b')])
def test_a_first_quote_far_down_a_tsv_file_is_judged_there(saved, monkeypatch, late, text):
    monkeypatch.setattr("tgls.corpus.delimited._SAMPLE_CHARACTERS", 50)
    path = saved("tsv", "id\ttext\n" + "1\tplain\n" * 40 + f"2\t{late}\n3\tlast\n")
    *_, before, (found, _, line), last = read_placed(path, None)
    assert (before[0], found, line, last[0]) == ("plain", text, 42, "last")


def test_rows_stream_before_the_end_of_the_file_is_read(saved):
    texts = read_texts(saved("csv", "id,text\n" + f"1,{'a' * 999}\n" * 1000 + "\0"), None)
    assert next(texts) == "a" * 999
    with pytest.raises(UserError, match="line 1002 has a NUL"):
        list(texts)


def test_a_very_long_cell_is_read_and_the_csv_modules_limit_stays(saved):
    text, limit = "a" * 200_000, csv.field_size_limit()
    assert list(read_texts(saved("csv", f'id,text\n1,"{text}"\n'), None)) == [text]
    assert csv.field_size_limit() == limit


def test_a_bare_cell_keeps_its_quotes_and_a_quoted_one_its_spaces(saved):
    path = saved("csv", 'text,note\n"Declined" means what? , " a, b " \n')
    rows = read_placed(path, "text"), read_placed(path, "note")
    assert [next(row)[0] for row in rows] == ['"Declined" means what?', " a, b "]


def test_an_open_quote_typed_into_quoted_tsv_swallows_no_row(saved):
    path = saved("tsv", '"text"\n"Open\n"two\nlines"\nlast\n')
    found = [(text, line) for text, _, line in read_placed(path, None)]
    assert found == [('"Open', 2), ("two\nlines", 3), ("last", 5)]


def test_a_named_column_wins(saved):
    path = saved("csv", "text,Ticket Body\na,b\n")
    assert list(read_texts(path, "ticket_body")) == ["b"]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("text,question\na,b\n", None, r"found: text, question\).\n.*--text-column"),
        ('id,kind,asked\n1,bug,"a\nb"\n2,,c\n3,question,d\n', None, "found: id, kind, asked"),
        (
            "kind,asked\nbug,It will not start\nquestion,It is too slow\n",
            None,
            "found: kind, asked",
        ),
        ("id,kind,asked\nT-1,question,a\nT-2,I need help,b\n", None, "found: id, kind, asked"),
        ("Questions\nid, asked\n1, where is it?\n2, why?\n", None, "expected 1 cells"),
        ("id,source,asked\n1,Web form,Why?\n", None, "several columns"),
        ("kind,asked\nquestion,Why?\n", None, "found: kind, asked"),
        ("Report\nid,subject\n1,a\n2,b\n", "body", r'no column "body" \(found: id, subject'),
        ("text,Text\na,b\n", "text", '2 columns named "text"'),
        ('id,text\n1,"a\nb"\n2,c,d\n', None, "line 4: expected 2 cells like the header, found 3"),
        ("id,text\n1,a\n2\n", None, "line 3: expected 2 cells like the header, found 1"),
        ('id,text\n1,a\n2,"cut sho', None, "line 3: a cell opens"),
        ('id,text\n1,"cut\n2,b\n3,"c"\n', None, "line 2: a cell opens"),
    ],
)
def test_doubtful_tables_are_refused(saved, text, column, message):
    with pytest.raises(UserError, match=message):
        list(read_texts(saved("csv", text), column))


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize(
    "text",
    [
        "How do I change my plan?,change_plan",
        "How do I change my plan?,change_plan\nWhere is it?,track\n",
        "7;i want my money back;refund\n8;where is it;track\n",
        "hello,greet\nhi,greet\n",
    ],
)
def test_a_first_row_of_data_is_named_as_a_missing_header(saved, text, column):
    with pytest.raises(UserError, match=r"header seems to be missing.*\nAdd a first row"):
        list(read_texts(saved("csv", text), column))


def test_a_question_may_be_the_name_of_a_column(saved):
    path = saved("csv", "Time,How can we help?\n9:00,Where is it?\n")
    assert list(read_texts(path, "How can we help?")) == ["Where is it?"]
    with pytest.raises(UserError, match=r'no column "body" \(found'):
        list(read_texts(saved("csv", "asked,Did we help?\nWhere is it?,Yes\n"), "body"))


def test_columns_are_keyed_as_asked(saved):
    path = saved("csv", "Rewrite,id,SOURCE\nb,1,a\n")
    rows = read_columns(path, ["source", "rewrite"])
    assert rows == [{"source": "a", "rewrite": "b"}]
    with pytest.raises(UserError, match='no column "label"'):
        read_columns(path, ["source", "label"])


@pytest.mark.parametrize(
    ("suffix", "text", "references"),
    [
        ("txt", "\n\x1b[32ma \u200b b\x1b[0m\n", ()),
        ("csv", "source,reference\na b,\n", ()),
        ("csv", 'Source,Reference,Reference 2,refund\n"a\nb",c,d,e\n', ("c", "d")),
        ("tsv", "source\tref0\tref1\tref2\na b\tc\t\td\n", ("c", "d")),
    ],
)
def test_examples(saved, suffix, text, references):
    assert read_examples(saved(suffix, text)) == [Example("a b", references)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("source,reference\n", "has no rows"),
        ("source,reference\na,b\nc,\n", 'line 3: "c" has no reference'),
        ("source,reference\n,b\n", "line 2: the source is empty"),
        ("original,reference\na,b\n", 'no column "source"'),
    ],
)
def test_incomplete_examples_are_refused(saved, text, message):
    with pytest.raises(UserError, match=message):
        read_examples(saved("csv", text))
