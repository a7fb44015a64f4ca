import codecs
import csv
import gzip
import json
import re
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tgls.corpus import limits
from tgls.corpus.gyafc import find_roles
from tgls.corpus.lines import read_lines
from tgls.corpus.readers import read_examples, read_placed
from tgls.corpus.rows import read_rows, write_rows
from tgls.errors import UserError
from tgls.text.pair import Example

SUFFIXES = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
TEXTS = ["Where is it?", "Why £5, then?"]
PIECES = [
    *"=+-@' \t\n\",;|a1é😀\x01\x1a\u2028",
    "_x0041_",
    "SUM(A1)",
    "#N/A",
    "NA",
    "<|endoftext|>",
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
TABLES = st.integers(1, 3).flatmap(
    lambda width: st.lists(
        st.lists(CELLS, min_size=width, max_size=width).filter(any), min_size=1, max_size=6
    )
)


def read_texts(path, column):
    return (text for text, _, _ in read_placed(path, column))


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_rows_come_back_as_they_were_written(tmp_path, suffix):
    @seeded(25 if suffix in ("parquet", "xlsx") else 100)
    @given(TABLES)
    def check(rows):
        names = ["text", "=label", "Note, 2"][: len(rows[0])]
        write_rows(path := tmp_path / f"out.{suffix}", names, rows)
        found = read_rows(path, ["TEXT"])
        assert (found.names, found.rows, found.index("Text")) == (names, rows, 0)

    check()


@seeded(30)
@given(TABLES)
@example([['=HYPERLINK("x")', "@A1", "x;=1+1"], ["+A1", "-1+1", " =1"], ["=1+1", "@1", "-2"]])
def test_formulas_stay_text(tmp_path_factory, rows):
    folder, names = tmp_path_factory.getbasetemp(), ["=a", "b", "c"][: len(rows[0])]
    for name, delimiter in (("formulas.csv", ","), ("formulas.tsv", "\t")):
        write_rows(folder / name, names, rows)
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            for cell in (cell for row in csv.reader(file, delimiter=delimiter) for cell in row):
                is_harmless = re.fullmatch(r"[+-](\d+(,\d+)?)?", cell)
                assert is_harmless or not cell.lstrip().startswith(tuple("=+-@"))
    write_rows(folder / "formulas.xlsx", names, rows)
    sheet = openpyxl.load_workbook(folder / "formulas.xlsx").active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


@pytest.mark.parametrize(
    ("name", "names", "cell", "message"),
    [
        ("out.txt", ["a", "b"], "", "does not name a format"),
        ("out.jsonl", ["a", "a"], "", "two columns of one name"),
        ("out.xlsx", ["a", "b"], "x" * 40_000, "32,767 characters"),
    ],
    ids=["suffix", "names", "cell"],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, names, cell, message):
    with pytest.raises(UserError, match=message):
        write_rows(tmp_path / name, names, [["1", cell]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [*SUFFIXES, "csv.gz", "jsonl.gz"])
def test_each_format_serves_as_a_corpus_and_as_references(tmp_path, suffix):
    path = tmp_path / f"in.{suffix.removesuffix('.gz')}"
    write_rows(path, ["id", "Source", "ref0"], [["1", *TEXTS], ["2", *TEXTS[::-1]]])
    if suffix.endswith(".gz"):
        content, path = gzip.compress(path.read_bytes()), tmp_path / f"in.{suffix}"
        path.write_bytes(content)
    assert list(read_texts(path, None)) == TEXTS
    assert read_examples(path)[0] == Example(TEXTS[0], (TEXTS[1],))


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}]
)
def test_typed_parquet_cells_are_spelt_as_in_an_export(tmp_path, options):
    columns = {
        "text": pa.array(["a", None], pa.large_string()),
        "label": pa.array(["x", "y"]).dictionary_encode(),
        "n": [3.0, float("nan")],
        "at": [datetime(2025, 1, 2), datetime(2025, 1, 2, 9, 30)],
        "more": [{"tags": ["é"]}, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet", row_group_size=1, **options)
    assert read_rows(tmp_path / "in.parquet", ["text"]).rows == [
        ["a", "x", "3", "2025-01-02", '{"tags": ["é"]}'],
        ["", "y", "", "2025-01-02 09:30:00", ""],
    ]


def copied(original, name):
    table = read_rows(original, ["text"])
    write_rows(copy := original.with_name(name), table.names, table.rows, table.types)
    return copy


RECORDS = [
    {"text": "a", "labels": [0, 1], "more": {"é": [1.5]}, "open": True, "n": None, "note": ""},
    {"text": "b", "labels": [], "more": None, "open": None, "n": 2**60 + 1, "note": None},
]


@pytest.mark.parametrize("by_way_of", ["copy.jsonl", "copy.parquet"])
def test_json_values_keep_their_types(tmp_path, by_way_of):
    content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
    (path := tmp_path / "in.jsonl").write_text(content)
    assert copied(copied(path, by_way_of), "out.jsonl").read_text() == content


def test_a_column_that_parquet_cannot_hold_becomes_text(tmp_path):
    (path := tmp_path / "in.jsonl").write_text(
        '{"text": "a", "x": [1], "y": {}}\n{"text": "b", "x": 2, "y": null}'
    )
    found = pq.read_table(copied(path, "out.parquet")).to_pydict()
    assert found == {"text": ["a", "b"], "x": ["[1]", "2"], "y": ["{}", None]}


def test_parquet_keeps_its_schema_and_other_formats_the_types_that_they_have(tmp_path):
    columns = {
        "text": pa.array(["a"], pa.large_string()),
        "label": pa.array(["x"]).dictionary_encode(),
        "n": pa.array([3], pa.int8()),
        "none": pa.array([None], pa.float32()),
        "price": [Decimal("1.50")],
        "day": [date(2025, 1, 2)],
        "at": pa.array([datetime(2025, 1, 2, 9, 30, tzinfo=UTC)], pa.timestamp("ns", "UTC")),
        "days": [[date(2025, 1, 2)]],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "in.parquet")
    assert pq.read_table(copied(path, "out.parquet")).equals(pq.read_table(path))
    record = json.loads(copied(path, "out.jsonl").read_text())
    at = "2025-01-02 09:30:00+00:00"
    assert [*record.values()] == ["a", "x", 3, None, 1.5, "2025-01-02", at, ["2025-01-02"]]
    _, row = openpyxl.load_workbook(copied(path, "out.xlsx")).active.values
    assert row == ("a", "x", 3, None, 1.5, datetime(2025, 1, 2), at, '["2025-01-02"]')


def test_a_workbooks_dates_and_empty_cells_keep_their_types(tmp_path):
    rows = [("text", "at", "open", "n"), ("a", datetime(2025, 1, 2, 9, 30), False, None)]
    path = workbook(tmp_path / "in.xlsx", Sheet=rows)
    assert list(openpyxl.load_workbook(copied(path, "out.xlsx")).active.values) == rows
    found = pq.read_table(copied(path, "out.parquet")).to_pylist()
    assert found == [dict(zip(*rows, strict=True))]


def test_the_sheet_with_the_column_is_read_from_below_its_title(tmp_path):
    rows = [["May report"], [], ["id", "TEXT"], [1, TEXTS[0]], [], [2, "a_x000D_\nb"], [3]]
    path = workbook(tmp_path / "in.xlsx", Cover=[["Made in May"]], Tickets=rows)
    found = [(text, line) for text, _, line in read_placed(path, None)]
    assert found == [(TEXTS[0], 4), ("a\r\nb", 6), ("", 7)]
    with pytest.raises(UserError, match=r"several sheets that could hold the data \(A, B\)"):
        list(read_texts(workbook(path, A=rows, B=rows), None))


def test_json_lines_keep_their_numbers_across_blocks_and_lose_half_characters(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tgls.corpus.json_lines._LINES_AT_ONCE", 1)
    (path := tmp_path / "in.jsonl").write_text('\n{\n"text":\n"a"\n}\n\n{"text": "b\\ud83d"}')
    assert list(read_placed(path, None)) == [("a", path, 2), ("b\ufffd", path, 7)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.jsonl", '{"text": "a"}\n{"text": "cut\n{"text": "b"}', "line 2: not JSON"),
        ("in.jsonl", '{"text": "a"}\n{"text":', "line 2: not JSON"),
        ("in.jsonl", '["a", "b"]\n["c", "d"]', "line 2: not a JSON object"),
        ("in.jsonl", '{"a": "x", "b": "y"}', r"several columns .*found: a, b"),
        ("in.xlsx", "id,text\n1,a\n", "cannot be read as an Excel workbook"),
        ("in.parquet", "PAR1 cut", "cannot be read as Parquet"),
    ],
)
def test_damaged_and_doubtful_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        list(read_texts(tmp_path / name, None))


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UserError, match="not installed: pyarrow"):
        read_rows(tmp_path / "in.parquet", ["text"])


def test_csv_has_a_byte_order_mark_unless_it_is_ascii_and_a_lone_sign_stays(tmp_path):
    assert write_rows(path := tmp_path / "out.csv", ["a", "b"], [["-", "+"], ["@a", "=1+1"]]) == 2
    assert path.read_bytes() == b"a,b\n-,+\n'@a,'=1+1\n"
    assert write_rows(path, ["a"], [["café"]]) == 0
    assert path.read_bytes() == codecs.BOM_UTF8 + "a\ncafé\n".encode()


@pytest.mark.parametrize("typed", ['Why does it say "declined"?', '"Declined" means what?'])
@pytest.mark.parametrize("written", ['What does "pending" mean?', "It broke; why?"])
def test_a_row_typed_below_quoted_tsv_changes_no_other(tmp_path, written, typed):
    write_rows(path := tmp_path / "gate.tsv", ["source"], [[TEXTS[0]], [written]])
    with path.open("a") as file:
        file.write(f"{typed}\n")
    assert [example.source for example in read_examples(path)] == [TEXTS[0], written, typed]


@pytest.mark.parametrize("name", ["feb.json", "feb.xlsb", "feb.numbers", "feb.zip"])
def test_a_folder_with_data_that_cannot_be_read_is_refused(tmp_path, name):
    write_rows(tmp_path / "jan.csv", ["text"], [["one"]])
    (tmp_path / name).write_text("two")
    with pytest.raises(UserError, match=rf"{name} is a .*\n.*move it out"):
        next(read_texts(tmp_path, None))


def test_a_folder_is_read_by_name_and_its_skipped_files_are_named(tmp_path, capsys):
    write_rows(tmp_path / "a.csv", ["note", "id"], [["one", "1"]])
    write_rows(tmp_path / "b" / "part.jsonl", ["tag", "NOTE"], [["x", "two"]])
    for name in (
        "README.txt",
        ".hidden",
        "~$a.xlsx",
        "_SUCCESS",
        "logo.png",
        "a.csv.dvc",
        "c.2025-05",
    ):
        (tmp_path / name).write_text("no data\n")
    table = read_rows(tmp_path, ["note"])
    assert (table.names, table.rows) == (
        ["note", "id", "tag"],
        [["one", "1", ""], ["two", "", "x"]],
    )
    assert f"2 of the files in {tmp_path}: c.2025-05, logo.png." in capsys.readouterr().err
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(b"three\n"))
    assert list(read_texts(tmp_path, "note")) == ["one", "two", "three"]
    (tmp_path / "d.txt").write_text("Ticket ID,Note\n4,four\n")
    (tmp_path / "licence.csv").write_text("note\nfive\n")
    assert list(read_texts(tmp_path, "note"))[3:] == ["four", "five"]
    (tmp_path / "d.txt").write_text("id\tremark\n4\tfour\n")
    with pytest.raises(UserError, match='no column "note"'):
        list(read_texts(tmp_path, "note"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="no data in it"):
        list(read_texts(tmp_path / "empty", None))


def make_domain(folder):
    tune = {
        "informal": "u ok\nya\n",
        "formal.ref0": "Well?\nYes.\n",
        "formal.ref1": "Fine?\nYes!\n",
    }
    parts = {"train": {"informal": "hi\n", "formal": "Hello.\n"}, "tune": tune, "test": tune}
    for part, files in parts.items():
        (folder / part).mkdir(parents=True)
        for name, content in files.items():
            (folder / part / name).write_text(content)
    return folder


def test_gyafc_is_read_as_it_is_laid_out(tmp_path):
    domain = make_domain(tmp_path / "Family_Relationships")
    train, tune = domain / "train", domain / "tune"
    roles = {"corpus": train / "informal", "formal": train / "formal", "references": tune}
    assert find_roles(domain) == roles == find_roles(tmp_path)
    assert find_roles(tune) is None is find_roles(train / "informal")
    examples = [Example("u ok", ("Well?", "Fine?")), Example("ya", ("Yes.", "Yes!"))]
    assert read_examples(tune) == examples == read_examples(tune / "informal")
    assert list(read_texts(train / "informal", None)) == ["hi"]

    for folder in (tmp_path, domain, train, domain / "test"):
        with pytest.raises(UserError, match="GYAFC's layout"):
            list(read_texts(folder, None))
    make_domain(tmp_path / "Entertainment_Music")
    with pytest.raises(UserError, match=r"several GYAFC domains.*\nName one"):
        find_roles(tmp_path)
    (tune / "formal.ref1").write_text("Fine?\n")
    with pytest.raises(UserError, match="ref1 has 1 lines, but"):
        read_examples(tune)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 100_000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 1_000_000)


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize("kind", ["gzip", "xlsx", "parquet", "dictionary", "runs"])
def test_a_bomb_is_refused_before_its_first_row(tmp_path, kind):
    path = tmp_path / {"gzip": "in.txt.gz", "xlsx": "in.xlsx"}.get(kind, "in.parquet")
    if kind == "gzip":
        path.write_bytes(gzip.compress(b"a\n" * 1_000_000))
    elif kind == "xlsx":
        workbook(path, Sheet=[["text"], *([f"{row}{'a' * 30_000}"] for row in range(40))])
    else:
        column = {
            "parquet": pa.array([f"{row}{'a' * 30_000}" for row in range(40)]),
            "dictionary": pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 90_000]),  # 9 GB
            "runs": pa.nulls(1_000_000, pa.string()),
        }[kind]
        table = pa.table({"text": column})
        pq.write_table(table, path, compression="zstd", store_schema=False, write_statistics=False)
    assert path.stat().st_size < 20_000
    with pytest.raises(UserError, match="unpacks to more than 1,000,000 bytes"):
        next(read_texts(path, None))


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.txt", "a\n" + "b" * 100_001 + "\n", "line 2: a line or row has more than 100,000"),
        ("in.csv", 'id,text\n1,"' + "a\n" * 60_000 + '"\n', "line 2: .* not within 100,000"),
        ("in.jsonl", '{"text": [\n' + "1,\n" * 100_000, "line 1: a line or row has more"),
        ("in.csv", "text" + ",a" * 2000, "more than 2,000 columns"),
    ],
    ids=["line", "cell", "record", "columns"],
)
def test_long_lines_and_cells_are_refused_with_their_place(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        list(read_texts(tmp_path / name, None))


@pytest.mark.usefixtures("low_limits")
def test_a_line_at_the_limit_is_read(tmp_path):
    (tmp_path / "in.txt").write_text("b" * 100_000 + "\n")
    assert list(read_lines(tmp_path / "in.txt")) == ["b" * 100_000]
