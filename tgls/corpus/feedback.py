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
FAULTS_NAMED = 50


def read_verdicts(path: Path) -> list[Verdict]:
    """Refuses a table with a faulty row, and names each."""
    verdicts, faults = read_feedback(path)
    if faults:
        named = [f"{path}, line {line}: {fault}." for line, fault in faults.items()][:FAULTS_NAMED]
        more = [f"{len(faults) - len(named)} more rows are faulty."] * (len(faults) > len(named))
        remedy = "Write good or bad, with a source and a rewrite, or leave the verdict empty."
        raise UserError("\n".join([*named, *more, remedy]))
    return verdicts


def read_feedback(path: Path) -> tuple[list[Verdict], dict[int, str]]:
    """The last verdict on each pair, in order, and what is wrong with each faulty line.

    A row with no verdict, or with no change, says nothing. A misspelt verdict counts as bad.
    """
    table = open_table(path, COLUMNS.__contains__)
    columns = table.require_each(COLUMNS)
    verdicts: dict[tuple[str, str], Verdict] = {}
    faults = {}
    for row in table.rows:
        source, rewrite, verdict = (collapse(row.cells[column]) for column in columns)
        if verdict and verdict.lower() not in ("good", "bad"):
            faults[row.line] = f'the verdict is "{verdict[:40]}"'
        if verdict and not (source and rewrite):
            faults[row.line] = f"the {'rewrite' if source else 'source'} is empty"
        elif verdict and rewrite != source:
            verdicts.pop(key := (source_key(source), rewrite), None)
            verdicts[key] = Verdict(source, rewrite, verdict.lower() == "good", row.line)
    return list(verdicts.values()), faults


def remembered_verdicts(path: Path, forgotten: Forgotten) -> list[Verdict]:
    verdicts = read_verdicts(path)
    return [v for v in verdicts if not is_forgotten(Example(v.source, (v.rewrite,)), forgotten)]
