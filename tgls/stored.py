"""The files through which stages meet: mined edits, pseudo-references and candidates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tgls.config import Params
from tgls.corpus.prepared import read_pairs, write_pairs
from tgls.files import Record, read_records, write_records
from tgls.manifest import Manifest
from tgls.plugins import load_plugins
from tgls.search.free.vocabulary import Vocabulary
from tgls.search.phrases import PhraseRules
from tgls.search.recipe import Recipe
from tgls.style.choices import Choices

OUTCOMES = "tgls-pseudo-references"
PREVIOUS = "previous.jsonl"  # a search's last whole result, among its shards
NEIGHBOURS_FILE, RELATIVES_FILE = "neighbours.jsonl", "relatives.jsonl"
SYNONYMS_FILE, SPELLINGS_FILE, CHOICES_FILE = "synonyms.jsonl", "spellings.jsonl", "choices.jsonl"
PARAPHRASES_FILE, VOCABULARY_FILE = "paraphrases.jsonl", "vocabulary.jsonl"  # for free wording


def write_outcomes(path: Path, outcomes: Iterable[Record], **header: object) -> None:
    write_records(path, OUTCOMES, outcomes, **header)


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


def read_starts(folder: Path, params: Params) -> dict[str, list[str]]:
    """For each sentence, the corpus's own rewordings of it in the workspace's wording."""
    return dict(read_pairs(folder / (PARAPHRASES_FILE if params.freedom else NEIGHBOURS_FILE)))


def write_vocabulary(folder: Path, vocabulary: Vocabulary) -> None:
    records = ({"stem": stem} for stem in sorted(vocabulary))
    write_records(folder / VOCABULARY_FILE, "tgls-vocabulary", records)


def read_vocabulary(folder: Path) -> Vocabulary:
    return frozenset(r["stem"] for r in read_records(folder / VOCABULARY_FILE, "tgls-vocabulary"))


def write_style(
    folder: Path, spellings: Mapping[str, str], learned: Mapping[str, Sequence[str]]
) -> None:
    """What mining adds for the formality task."""
    write_records(
        folder / SPELLINGS_FILE, "tgls-spellings", ({"word": w} for w in spellings.values())
    )
    write_pairs(folder / CHOICES_FILE, learned.items())


def read_recipe(folder: Path, settings: Params | Manifest) -> Recipe:
    """From the mined files, of which a model folder has copies."""
    plugins = load_plugins(settings.task, settings.plugins)
    if not settings.formality:
        vocabulary = read_vocabulary(folder) if settings.wording == "free" else None
        return Recipe(
            settings.guards, read_synonyms(folder), plugins=plugins, vocabulary=vocabulary
        )
    words = (record["word"] for record in read_records(folder / SPELLINGS_FILE, "tgls-spellings"))
    learned = ((old, new) for old, own in read_pairs(folder / CHOICES_FILE) for new in own)
    return Recipe(settings.guards, {}, Choices(learned), {w.lower(): w for w in words}, plugins)
