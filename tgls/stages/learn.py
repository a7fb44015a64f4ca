"""The two stages in which the generator learns: by cross-entropy, and then by a margin."""

from pathlib import Path

from tgls.config import Params
from tgls.errors import UserError
from tgls.method import learning as default
from tgls.method.lessons import Taught, first_lessons, read_taught, second_lessons
from tgls.models.training import Run
from tgls.paper import learning as paper
from tgls.store.outcomes import read_outcomes
from tgls.tasks.choosing import recipe_of
from tgls.text.pair import Pair


def train_ce(
    *, references: Path, mined: Path, pairs: Path, causal: Path, out: Path, params: Params, run: Run
) -> list[float]:
    """Returns the losses. The paper's generator starts as the `causal` model of fluency."""
    outcomes = read_outcomes(references)
    if params.paper and params.task == "formality":
        outcomes = paper.with_copies(outcomes)
    if not (lessons := first_lessons(outcomes, _taught(pairs, mined, params))):
        raise UserError(
            "Search found no safe rewrite of any sentence, so there is nothing to learn from.\n"
            "Add sentences, or in params.yaml raise search_sa.steps or lower objective.threshold."
        )
    if params.paper:
        return paper.train_generator(lessons, causal, out, params.train_ce, params, run)
    return default.train_generator(lessons, None, out, params.train_ce, params, run)


def train_mm(
    *, candidates: Path, mined: Path, pairs: Path, before: Path, out: Path, params: Params, run: Run
) -> list[float]:
    """Returns the losses."""
    settings, taught = params.train_mm, _taught(pairs, mined, params)
    negatives = settings.negatives if settings.margin_weight else 0
    lessons = second_lessons(read_outcomes(candidates), taught, negatives)
    train = paper.train_generator if params.paper else default.train_generator
    return train(lessons, before, out, settings, params, run)


def _taught(pairs: Path, mined: Path, params: Params) -> Taught:
    recipe = recipe_of(params, mined)

    def shown(pair: Pair) -> Pair:
        source, text = recipe.shown_pair(pair)
        return Pair(recipe.tidy(source) if params.paper else source, text)

    return read_taught(pairs, shown)
