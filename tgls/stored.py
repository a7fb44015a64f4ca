"""The files through which stages meet: mined edits, pseudo-references and candidates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tgls.corpus.prepared import write_pairs
from tgls.files import Record, read_records, write_records
from tgls.search.phrases import PhraseRules

OUTCOMES = "tgls-pseudo-references"
NEIGHBOURS_FILE, RELATIVES_FILE = "neighbours.jsonl", "relatives.jsonl"
SYNONYMS_FILE = "synonyms.jsonl"


def write_outcomes(path: Path, outcomes: Iterable[Record]) -> None:
    write_records(path, OUTCOMES, outcomes)


def read_outcomes(path: Path) -> Iterator[Record]:
    """Each has the fields of `tgls.search.searcher.Outcome`."""
    return read_records(path, OUTCOMES)


def write_mined(
    folder: Path,
    neighbours: Mapping[str, Sequence[str]],
    relatives: Mapping[str, Sequence[str]],
    rules: PhraseRules,
    synonyms: Mapping[str, Sequence[str]],
) -> None:
    write_pairs(folder / NEIGHBOURS_FILE, neighbours.items())
    write_pairs(folder / RELATIVES_FILE, relatives.items())
    write_records(
        folder / "rules.jsonl",
        "tgls-phrase-rules",
        (
            {"place": place, "old": old, "new": new, "support": support}
            for (place, old), options in rules.items()
            for new, support in options
        ),
    )
    write_records(
        folder / SYNONYMS_FILE,
        "tgls-synonyms",
        ({"stem": stem, "synonyms": others} for stem, others in synonyms.items()),
    )


def read_rules(folder: Path) -> PhraseRules:
    rules: PhraseRules = defaultdict(list)
    for record in read_records(folder / "rules.jsonl", "tgls-phrase-rules"):
        rules[record["place"], record["old"]].append((record["new"], record["support"]))
    return dict(rules)


def read_synonyms(folder: Path) -> dict[str, list[str]]:
    records = read_records(folder / SYNONYMS_FILE, "tgls-synonyms")
    return {record["stem"]: record["synonyms"] for record in records}
