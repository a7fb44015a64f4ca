"""Rewrites one column of a table, or makes a sheet on which reviewers judge its rewrites."""

from collections.abc import Mapping
from heapq import nsmallest
from pathlib import Path

from tgls.corpus.feedback import COLUMNS as VERDICT_COLUMNS
from tgls.corpus.folders import TABLES, format_suffix
from tgls.corpus.lines import read_lines
from tgls.corpus.rows import Rows, read_rows
from tgls.corpus.typed import NULL, as_text
from tgls.errors import UserError
from tgls.results import Result
from tgls.runtime.files import digest
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import sentences_of

TEXT = "text"
REVIEW_COLUMNS = [*VERDICT_COLUMNS, "row"]


def read_texts(path: Path, column: str | None, sample: int | None) -> tuple[Rows, dict[int, str]]:
    """The table, and the texts in its column by row number, from 1.

    A file of plain lines is a table of one column.
    """
    if column is None and not path.is_dir() and format_suffix(path) not in TABLES:
        table = Rows(path, [TEXT], [[line] for line in read_lines(path)], {})
    else:
        table = read_rows(path, [column or TEXT], "Name the column of texts with --text-column.")
    index = table.index(column or TEXT)
    texts = {number: str(row[index]) for number, row in enumerate(table.rows, 1)}
    if not any(map(str.strip, texts.values())):
        raise UserError(f"{path} has no text to rewrite.\nCheck the file, and --text-column.")
    return table, _sampled(texts, sample) if sample else texts


def _sampled(texts: Mapping[int, str], size: int) -> dict[int, str]:
    """The rows of `size` distinct texts. They go by hash, so a larger sample holds a smaller."""
    chosen = set(nsmallest(size, set(filter(str.strip, texts.values())), key=digest))
    return {number: text for number, text in texts.items() if text in chosen}


def rewritten_columns(table: Rows, n: int) -> list[str]:
    """The table's own columns, and then the ones that `rewritten_rows` adds."""
    further = (f"tgls_rewrite{rank}" for rank in range(2, n + 1))
    added = ["tgls_rewrite", *further, "tgls_status", "tgls_reason", "tgls_model_version"]
    table.refuse_added(added, "rewrite", "Rewrite the original table, or rename the column.")
    return [*table.names, *added]


def rewritten_rows(
    table: Rows, results: Mapping[int, Result], n: int, version: str
) -> list[list[str]]:
    """Each numbered row with its rewrites. A text that has none stands in for the first."""
    rows = []
    for number, result in results.items():
        cells = table.rows[number - 1]
        texts = [result.text, *(rewrite.text for rewrite in result.rewrites[1:]), *[NULL] * n]
        rows.append([*cells, *texts[:n], result.status, result.reason or NULL, version])
    return rows


def sentences_to_review(texts: Mapping[int, str]) -> dict[str, int]:
    """Each distinct sentence, with the number of the first row that has it.

    Reviewers judge single sentences, since a verdict on a whole text does not say which is wrong.
    """
    first_rows: dict[str, int] = {}
    for number, text in texts.items():
        for sentence in sentences_of(text) if len(text) <= MAX_TEXT_CHARACTERS else ():
            first_rows.setdefault(sentence, number)
    return first_rows


def review_rows(first_rows: Mapping[str, int], results: Mapping[str, Result]) -> list[list[str]]:
    return [
        [source, rewrite.text, NULL, as_text(row)]
        for source, row in first_rows.items()
        for rewrite in results[source].rewrites
    ]
