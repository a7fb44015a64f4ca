"""The files that `mine` writes. A model folder has copies of some."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from tgls.config import Params
from tgls.runtime.files import read_records, write_records
from tgls.store.prepared import read_pairs, write_pairs
from tgls.text.vocabulary import Vocabulary

# (place, old phrase) -> [(new phrase, how many groups of sentences showed the swap)]
PhraseRules = dict[tuple[str, str], list[tuple[str, int]]]

NEIGHBOURS_FILE, RELATIVES_FILE = "neighbours.jsonl", "relatives.jsonl"
SYNONYMS_FILE, SPELLINGS_FILE, CHOICES_FILE = "synonyms.jsonl", "spellings.jsonl", "choices.jsonl"
PARAPHRASES_FILE, VOCABULARY_FILE = "paraphrases.jsonl", "vocabulary.jsonl"  # for free wording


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
    write_synonyms(folder, synonyms)


def write_synonyms(folder: Path, synonyms: Mapping[str, Sequence[str]]) -> None:
    records = ({"stem": stem, "synonyms": others} for stem, others in synonyms.items())
    write_records(folder / SYNONYMS_FILE, "tgls-synonyms", records)


def read_rules(folder: Path) -> PhraseRules:
    rules: PhraseRules = defaultdict(list)
    for record in read_records(folder / "rules.jsonl", "tgls-phrase-rules"):
        rules[record["place"], record["old"]].append((record["new"], record["support"]))
    return dict(rules)


def read_synonyms(folder: Path) -> dict[str, list[str]]:
    records = read_records(folder / SYNONYMS_FILE, "tgls-synonyms")
    return {record["stem"]: record["synonyms"] for record in records}


def read_starts(folder: Path, params: Params) -> dict[str, list[str]]:
    """For each sentence, the corpus's own rewordings of it in the workspace's wording."""
    return dict(read_pairs(folder / (PARAPHRASES_FILE if params.freedom else NEIGHBOURS_FILE)))


def write_vocabulary(folder: Path, vocabulary: Vocabulary) -> None:
    records = ({"stem": stem} for stem in sorted(vocabulary))
    write_records(folder / VOCABULARY_FILE, "tgls-vocabulary", records)


def read_vocabulary(folder: Path) -> Vocabulary | None:
    """Only what has learned free wording from a corpus has one."""
    if not (folder / VOCABULARY_FILE).exists():
        return None
    return frozenset(r["stem"] for r in read_records(folder / VOCABULARY_FILE, "tgls-vocabulary"))


def write_style(
    folder: Path, spellings: Mapping[str, str], learned: Mapping[str, Sequence[str]]
) -> None:
    """What mining adds for the formality task."""
    write_records(
        folder / SPELLINGS_FILE, "tgls-spellings", ({"word": w} for w in spellings.values())
    )
    write_pairs(folder / CHOICES_FILE, learned.items())


def read_style(folder: Path) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The usual spelling of each word, and the learned pairs of a phrase and its replacement."""
    words = (record["word"] for record in read_records(folder / SPELLINGS_FILE, "tgls-spellings"))
    learned = [(old, new) for old, own in read_pairs(folder / CHOICES_FILE) for new in own]
    return {word.lower(): word for word in words}, learned
