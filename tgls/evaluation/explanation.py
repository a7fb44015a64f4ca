"""The edits and the scores that led from a source to its pseudo-reference."""

from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from tgls.corpus.normal import letters, normalise
from tgls.errors import UserError
from tgls.method.objective import Objective
from tgls.runtime.files import Record
from tgls.store.outcomes import read_outcomes
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Pair


class Step(NamedTuple):
    edit: str
    text: str
    objective: float
    scores: dict[str, float]  # each scorer's part of the objective


def find_outcome(references: Path, sentence: str, recipe: Recipe) -> Record:
    """The outcome of this source, or else the first that has it as a pseudo-reference."""
    forms = [normalise(sentence), *recipe.sources([normalise(sentence)])[:1]]
    forms.append(recipe.tidy(forms[-1]))
    wanted, sources, as_target = set(map(letters, forms)), [], None
    for outcome in read_outcomes(references):
        if letters(outcome["source"]) in wanted:
            return outcome
        if as_target is None and wanted.intersection(map(letters, outcome["positives"])):
            as_target = outcome
        sources.append(outcome["source"])
    if as_target:
        return as_target
    nearest = "".join(f"\n  {text}" for text in get_close_matches(forms[-1], sources, cutoff=0.3))
    raise UserError(
        f"That sentence is not among the {len(sources):,} that were searched.\n"
        f"Give a source or a pseudo-reference from {references}{', such as:' if nearest else '.'}"
        f"{nearest}"
    )


def steps_of(outcome: Record, objective: Objective) -> list[Step]:
    """From the source to the best pseudo-reference. `start` is a beam, a twin or a teacher's."""
    moves = [("source", outcome["source"], outcome["source_score"]), *outcome["path"]]
    pairs = [Pair(outcome["source"], text) for _, text, _ in moves]
    scorers = [*objective.eager, *objective.lazy]
    columns: dict[str, list[float]] = {}
    for number, scorer in enumerate(scorers, start=1):
        name = type(scorer).__name__.lower()
        columns[f"{name}{number}" if name in columns else name] = scorer.log_scores(pairs)
    return [
        Step(edit, text, total, {name: values[row] for name, values in columns.items()})
        for row, (edit, text, total) in enumerate(moves)
    ]
