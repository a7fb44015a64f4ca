"""Cleans the corpus and sets validation data aside."""

from pathlib import Path

from tgls.config import DataParams
from tgls.corpus.cleaning import split_corpus
from tgls.corpus.prepared import write_train, write_validation
from tgls.corpus.readers import read_examples


def prepare(
    *, corpus: Path, references: Path | None, train: Path, validation: Path, params: DataParams
) -> dict[str, float]:
    """Train is ordered by a hash of the text, so any prefix of it is a fair sample."""
    split = split_corpus(corpus, params, read_examples(references) if references else ())
    write_train(train, split.train)
    write_validation(validation, split.validation)
    return split.metrics
