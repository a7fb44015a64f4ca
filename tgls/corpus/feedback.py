"""Reads reviewers' verdicts from a table."""

from pathlib import Path

from tgls.corpus.forgetting import is_forgotten
from tgls.corpus.normal import collapse
from tgls.corpus.readers import open_table
from tgls.errors import UserError
from tgls.store.forgotten import Forgotten
from tgls.text.feedback import Verdict, source_key
from tgls.text.pair import Example

COLUMNS = ("source", "rewrite", "verdict")


def read_verdicts(path: Path) -> list[Verdict]:
    """The last verdict on each pair. A row with no verdict, or with no change, says nothing."""
    table = open_table(path, COLUMNS.__contains__)
    remedy = f"Give it a header row with the columns {', '.join(COLUMNS)}."
    columns = [table.require(name, remedy) for name in COLUMNS]
    verdicts: dict[tuple[str, str], Verdict] = {}
    for row in table.rows:
        source, rewrite, verdict = (collapse(row.cells[column]) for column in columns)
        if not verdict:
            continue
        if verdict.lower() not in ("good", "bad"):
            raise UserError(
                f'{path}, line {row.line}: the verdict is "{verdict[:40]}".\n'
                "Write good or bad, or leave it empty."
            )
        if not source or not rewrite:
            raise UserError(
                f"{path}, line {row.line}: the {'rewrite' if source else 'source'} is empty.\n"
                "Fill it in, or delete the row."
            )
        if rewrite != source:
            is_good = verdict.lower() == "good"
            verdicts[source_key(source), rewrite] = Verdict(source, rewrite, is_good, row.line)
    return list(verdicts.values())


def remembered_verdicts(path: Path, forgotten: Forgotten) -> list[Verdict]:
    verdicts = read_verdicts(path)
    return [v for v in verdicts if not is_forgotten(Example(v.source, (v.rewrite,)), forgotten)]
