"""Trains formality's judges, on sentences that no scoring model learns from."""

from pathlib import Path

from tgls.config import Params
from tgls.method import style
from tgls.models.adapting import Tuner
from tgls.models.training import Run
from tgls.store.judges import write_judges
from tgls.store.prepared import read_train


def train_judges(
    *, snapshot: Path, formal: Path, out: Path, params: Params, run: Run
) -> dict[str, float]:
    """Any other task has only the judge of meaning, which is pretrained."""
    figures = {}
    if params.task == "formality":
        corpora = read_train(snapshot), read_train(formal)
        figures = style.train_judges(Tuner(out, run), *corpora, params)
    write_judges(out, trained=bool(figures))
    return figures
