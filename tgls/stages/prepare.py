"""Cleans the corpora and sets validation data aside."""

from pathlib import Path

from tgls.config import Params
from tgls.corpus.cleaning import load_split
from tgls.corpus.rules import read_rule_file
from tgls.store.prepared import write_pairs, write_rules, write_train, write_validation


def prepare(
    *,
    train: Path,
    snapshot: Path,
    formal: Path,
    validation: Path,
    pairs: Path,
    rules: Path,
    params: Params,
) -> dict[str, float]:
    """Writes the cleaned data. A corpus is ordered by hash, so that any prefix is a fair sample."""
    split = load_split(data := params.data)
    # Search and evaluation read the deletion requests too. This mark makes DVC rerun them.
    mark = {"forgotten": split.forgotten.digest()} if split.forgotten else {}
    write_train(train, split.train, **mark)
    write_train(snapshot, split.snapshot)
    write_train(formal, split.formal)
    write_validation(validation, split.validation, **mark)
    write_pairs(pairs, split.pairs, split.refused, split.bans)
    write_rules(rules, read_rule_file(Path(data.rules)) if data.rules else ())
    return split.metrics
