"""Table 2 of the paper: formality accuracy, corpus BLEU, and their harmonic and geometric means."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import fmean, geometric_mean, harmonic_mean

import torch
from sacrebleu.metrics import BLEU

from tgls.evaluation.measures import Columns, Measures
from tgls.models.formality import FormalityModel
from tgls.runtime.progress import progress
from tgls.settings import Wording
from tgls.store.judges import has_judges
from tgls.tasks.recipe import Recipe
from tgls.text.bleu import tokens
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.pair import Example, Pair
from tgls.text.rewording import is_changed
from tgls.text.tokenised import detokenise

ALPHA = 1.0  # Staying near the source is no fault of style.
SHARES: Sequence[str] = ()


def counts_as_change(pair: Pair) -> bool:
    """Even a contraction or a comma can make a text more formal."""
    return pair.source != pair.candidate


def measure(
    examples: Sequence[Example],
    outputs: Sequence[str],
    columns: Columns,
    recipe: Recipe,
    judges: Path | None,
    device: torch.device,
) -> Measures:
    """Each figure has two baselines: copying the source, and the tidying rules alone.

    Here an output is reworded if any word has changed, as "u" does to "you".
    """
    judges = judges if judges and has_judges(judges) else None
    sources = [example.source for example in examples]
    tidied = [recipe.tidy(s) if len(s) <= MAX_TEXT_CHARACTERS else s for s in sources]
    systems = {"copy_": sources, "rules_": tidied, "": outputs}
    judged = _judge(judges, [*sources, *tidied, *outputs], device) if judges else {}
    chances = {name: [judged[t] for t in texts if judged] for name, texts in systems.items()}
    figures = {
        prefix + name: value
        for prefix, texts in systems.items()
        for name, value in table_row(examples, texts, chances[prefix]).items()
    }
    reworded = {
        "reworded": [float(is_changed(*pair)) for pair in zip(sources, outputs, strict=True)]
    }
    if judges is None:
        return Measures(reworded, figures)
    return Measures({"formality": chances[""], **reworded}, figures, judges / "causal")


def quality(columns: Columns, wording: Wording) -> tuple[str, Sequence[float]]:
    formal = [100 * chance for chance in columns.get("formality", ())]
    if "bleu" in columns:
        both = zip(columns["bleu"], formal, strict=False)
        return "sentence H-mean", list(map(harmonic_mean, both))
    rows = zip(columns.get("meaning_kept", ()), formal, strict=False)
    return "safe formality", [same * score for same, score in rows]


def table_row(
    examples: Sequence[Example], outputs: Sequence[str], chances: Sequence[float]
) -> dict[str, float]:
    """From 0 to 100. `chances` are the judge's, if any, that each output is formal."""
    row = {"formality": 100 * fmean(chance >= 0.5 for chance in chances)} if chances else {}
    if all(example.references for example in examples):
        streams = list(zip_longest(*(map(_spaced, example.references) for example in examples)))
        metric = BLEU(tokenize="none", force=True)
        row["corpus_bleu"] = metric.corpus_score(list(map(_spaced, outputs)), streams).score
    if len(both := list(row.values())) == 2:
        row |= {"h_mean": harmonic_mean(both), "g_mean": geometric_mean(both) if all(both) else 0.0}
    return row


def _judge(judges: Path, texts: Sequence[str], device: torch.device) -> dict[str, float]:
    """The chance that each text is formal. In fp32, whatever the precision of the model judged."""
    judge = FormalityModel.load(judges / "masked", device, "fp32")
    distinct = list(dict.fromkeys(texts))
    with progress("judge formality", len(distinct), "sentences") as bar:
        chances = list(map(math.exp, judge.log_probabilities(distinct)))
        bar.update(len(distinct))
    return dict(zip(distinct, chances, strict=True))


def _spaced(text: str) -> str:
    return " ".join(tokens(detokenise(text)))
